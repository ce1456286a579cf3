/*
 * A memtable: the commits of one log file, sorted in memory. It is in the shared pool, except while
 * recovery turns a log into sstables.
 */
#ifndef WC_LSM_MEMTABLE_H
#define WC_LSM_MEMTABLE_H

#include "lsm/pool.h"
#include "lsm/skiplist.h"

/*
 * What a set of nodes holds. Others read a memtable's while its writer adds to it; each field only
 * moves one way, and a commit's share is in place before any snapshot can see that commit.
 */
typedef struct WcTally
{
	WcCellSummary summary;
	uint64_t rows; /* over-counted: changes of key from one added node to the next */
	uint64_t columns;
	uint64_t families[WC_MAX_FAMILIES / 64];
} WcTally;

static inline bool
wc_tally_has_family(const WcTally *tally, WcFamilyId family)
{
	return (tally->families[family / 64] >> (family % 64)) & 1;
}

extern void wc_tally_init(WcTally *tally);

/* previous is the node that was added before, or NULL. */
extern void wc_tally_add(WcTally *tally, const WcNode *node, const WcNode *previous);

typedef struct WcMemtable WcMemtable;

struct WcMemtable
{
	/* Fixed before others see the memtable. */
	uint64_t id; /* tells it from a later one at the same address */
	uint64_t log;
	uint64_t first_seq;
	int64_t created;

	WcMemtable *newer; /* under the store's state lock */

	/* Changed under the store's write lock, until the memtable is frozen. */
	uint64_t last_seq;
	_Atomic uint64_t log_length;
	atomic_size_t size; /* of its segments */
	WcSegment *segments;
	uint8_t *free;
	size_t room;
	WcStamp *first_stamp;
	WcStamp *last_stamp;
	WcSkiplist list;
	_Atomic(WcSegment *) filter; /* a Bloom filter of its rows, once it is large */
	WcTally tally;
};

/* The room that wc_memtable_add() needs for these nodes. */
extern size_t wc_memtable_room_for(const WcNodes *nodes);

/* Builds a memtable at the start of a segment with room for it, and lets it use the rest. */
extern WcMemtable *wc_memtable_create(WcSegment *segment, uint64_t log, uint64_t first_seq);

/* Makes a segment the one that the memtable fills next. */
extern void wc_memtable_extend(WcMemtable *memtable, WcSegment *segment);

/*
 * Copies in one transaction's sorted nodes, which must fit, adding seq_shift to their sequence
 * numbers. It leaves the array pointing to the copies. It cannot fail. The stamp says WC_RUNNING.
 */
extern WcStamp *wc_memtable_add(WcMemtable *memtable, uint64_t xid, uint64_t first_seq,
								uint64_t seq_shift, WcNodes *nodes);

/* Gives a shared memtable a filter, if it has grown enough to need one and the pool has room. */
extern void wc_memtable_consider_filter(WcMemtable *memtable, WcPool *pool);

/* Takes the wc_hash() of a row. */
extern bool wc_memtable_may_contain(const WcMemtable *memtable, uint64_t hash);

#endif
