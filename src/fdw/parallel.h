/*
 * Shares a scan among processes: the table is cut into ranges of rows, and each takes the next.
 */
#ifndef WC_FDW_PARALLEL_H
#define WC_FDW_PARALLEL_H

#include "fdw/explain.h"

/* Row keys that cut a table into count + 1 ranges. */
typedef struct WcCuts
{
	int count;
	WcBytes *keys;
} WcCuts;

/* In dynamic shared memory. */
typedef struct WcSharedScan WcSharedScan;

/* Installs the hook that keeps workers out of a query whose transaction wrote to its tables. */
extern void wc_parallel_init(void);

extern WcCuts wc_parallel_cut(const WcTable *table, int workers);
extern Size wc_parallel_size(WcCuts cuts);
extern void wc_parallel_create(WcSharedScan *shared, WcCuts cuts);
extern void wc_parallel_rewind(WcSharedScan *shared);

/* Ranges come in the order of the scan, so what one process returns is in that order too. */
extern bool wc_parallel_next(WcSharedScan *shared, bool reverse, WcRange *rows);

/* Workers add their counts as they finish. Returns the sum so far. */
extern WcScanCounts wc_parallel_add_counts(WcSharedScan *shared, WcScanCounts counts);

#endif
