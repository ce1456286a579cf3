/*
 * Turns memtables into runs, oldest first, and then removes their logs.
 *
 * A flush waits for the commits in its memtable to end, so that runs hold only committed entries.
 * It waits for no snapshot. These run inside a job that has the right to flush, and return false if
 * the job was abandoned.
 */
#ifndef WC_LSM_FLUSH_H
#define WC_LSM_FLUSH_H

#include "lsm/store.h"

/* Flushes the oldest memtable, which must exist, freezing it first if it is the active one. */
extern bool wc_flush_oldest(WcStore *store);

extern bool wc_flush_recovered(WcStore *store, WcArena *arena, const WcMemtable *memtable);

#endif
