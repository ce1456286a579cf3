/*
 * A file of records that has been cut between two of them looks sound. So a store that falls quiet
 * gets a seal: a file that says how long its manifest and logs were.
 *
 *   one record (lsm/record.h): { varint file number | varint length }...
 *
 * A seal only adds a check. One that is missing or unreadable, as it is while being replaced, is
 * passed over. A busy store needs none, since replay would leave a hole where the cut was.
 */
#ifndef WC_LSM_SEAL_H
#define WC_LSM_SEAL_H

#include "lsm/store.h"

/* Inside a job. Does nothing if the store has not changed since it was sealed. */
extern void wc_seal_write(WcStore *store);

/* File numbers and lengths, in turn. */
extern WcNumbers wc_seal_read(const WcStore *store, WcArena *arena);

/* How long the file is known to have been, or 0. */
extern uint64_t wc_seal_length(const WcNumbers *seal, uint64_t number);

#endif
