/*
 * A transaction's private writes to any number of stores, in bounded memory, with savepoints.
 * lsm/commit.h publishes them.
 */
#ifndef WC_LSM_TRANSACTION_H
#define WC_LSM_TRANSACTION_H

#include "lsm/batch.h"

typedef struct WcCommit WcCommit;

typedef struct WcTransaction
{
	WcEngine *engine;
	WcArena *arena;
	size_t memory_limit; /* past it, the largest batch spills; the host may change it */
	size_t memory;
	uint64_t next_seq;
	WcSeqRanges rolled_back;
	WC_VECTOR(WcBatch *) batches;

	bool committing;
	int64_t commit_time;
	WC_VECTOR(WcCommit *) commits;
} WcTransaction;

/* It ends with wc_commit_finish(), whether it commits or not. */
extern WcTransaction *wc_transaction_begin(WcEngine *engine, WcArena *parent, size_t memory_limit);

/* NULL if the transaction has none for that store. */
extern WcBatch *wc_transaction_find_batch(const WcTransaction *transaction, WcStoreId id);
extern WcBatch *wc_transaction_batch(WcTransaction *transaction, WcStore *store);

/* Forgets the writes to a store that the commit will destroy. */
extern void wc_transaction_discard(WcTransaction *transaction, WcStoreId id);

/* A savepoint of 0 is the beginning. Rolling back does not raise. */
extern uint64_t wc_transaction_savepoint(WcTransaction *transaction);
extern void wc_transaction_roll_back(WcTransaction *transaction, uint64_t savepoint);

/* Where a write goes. Reads see it from the next command on. */
typedef struct WcTarget
{
	WcTransaction *transaction;
	WcBatch *batch;
	uint32_t command;
	WcFamilyId family;
} WcTarget;

/* These check the limits of base/family.h. The area of a put is a marker's or a column's. */
extern void wc_transaction_put(const WcTarget *target, const WcColumnKey *key, int64_t ts,
							   WcBytes value);

/* Records that versions from low to high, both included, were pushed out of a copy's original. */
extern void wc_transaction_lose(const WcTarget *target, const WcColumnKey *key, int64_t low,
								int64_t high);

/* Of the versions in [min_ts, max_ts). The area is a family's or a column's. */
extern void wc_transaction_delete(const WcTarget *target, const WcColumnKey *key, int64_t min_ts,
								  int64_t max_ts, int64_t now);
extern void wc_transaction_delete_range(const WcTarget *target, WcRange rows, int64_t now);
extern void wc_transaction_set(const WcTarget *target, const WcFamilySettings *settings,
							   int64_t now);

#endif
