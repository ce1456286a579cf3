/*
 * On a standby, keeps a store's slot and memtables up with the files that replay writes.
 *
 * Replay itself only changes files. A reader that finds the slot behind catches it up, for all
 * others too. The memtables are only copies of the logs, so they give way when memory runs short.
 */
#ifndef WC_LSM_FOLLOW_H
#define WC_LSM_FOLLOW_H

#include "lsm/store.h"

/* Inside a job. False, and nothing is done, if the server is not a standby, or no longer one. */
extern bool wc_follow(WcStore *store);

#endif
