/*
 * The write-ahead log: one file a memtable, and one record (lsm/record.h) a commit.
 *
 *   record: varint xid, first seq, last seq - first seq | signed clock | entry...
 *   entry:  varint kind + 4 * area + 16 * (1 if family and row repeat) |
 *           [varint family | string row] | string qualifier | signed ts - previous ts |
 *           varint seq - first seq | string value
 *
 * A record is written before its transaction commits, and counts only if the host says it did.
 */
#ifndef WC_LSM_LOG_H
#define WC_LSM_LOG_H

#include "lsm/store.h"

typedef struct WcLogHeader
{
	uint64_t xid;
	uint64_t first_seq;
	uint64_t last_seq;
	int64_t clock;
} WcLogHeader;

/* Encodes the entries, which can be done before the commit has its sequence numbers. */
extern void wc_log_encode(WcBuffer *entries, const WcNodes *nodes, uint64_t first_own_seq);

/* The caller holds the write lock. */
extern void wc_log_append(WcStore *store, WcMemtable *memtable, WcLogHeader header,
						  const WcBuffer *entries);

/* Builds a private memtable of a log's committed records, and advances the clock past them all. */
extern WcMemtable *wc_log_replay(WcStore *store, WcArena *arena, uint64_t log);

#endif
