/*
 * What EXPLAIN says about a scan.
 */
#ifndef WC_FDW_EXPLAIN_H
#define WC_FDW_EXPLAIN_H

#include "commands/explain.h"

#include "fdw/pushed.h"
#include "server/compat.h"

/* The work of one or more seekers. */
typedef struct WcScanCounts
{
	uint64 seeks;
	WcReadStats read;
} WcScanCounts;

/* Zero for NULL. */
extern WcScanCounts wc_counts_of(const WcSeeker *seeker);
extern void wc_counts_add(WcScanCounts *total, WcScanCounts counts);

/* relid is the relation's number in the finished plan. */
extern void wc_explain_pushed(const WcPushed *pushed, const WcTable *table, Plan *plan, Index relid,
							  ExplainState *es);

/* Shows nothing without ANALYZE. */
extern void wc_explain_counts(WcScanCounts counts, ExplainState *es);

#endif
