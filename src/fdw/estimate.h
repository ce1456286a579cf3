/*
 * How many rows a scan returns, and what it costs.
 */
#ifndef WC_FDW_ESTIMATE_H
#define WC_FDW_ESTIMATE_H

#include "fdw/condition.h"

typedef struct WcTableSize
{
	double keys;    /* distinct row keys */
	double columns; /* the newest versions among the cells */
	double cells;
	double tuples;
	int runs; /* the most that a lookup consults in one family */
	bool analyzed;
} WcTableSize;

typedef struct WcScanCost
{
	double rows; /* that pass every clause */
	Cost startup;
	Cost run;
	double pages; /* the work as a number of heap pages, by which workers are allotted */
} WcScanCost;

/* What the storage says of itself. Overwritten and deleted cells count until they are compacted. */
extern WcTableSize wc_estimate_stored(const WcTable *table);

/* ANALYZE records this as relpages, so that its row count can be scaled as the table grows. */
extern BlockNumber wc_estimate_pages(double cells);

/* The size of the subject's table, corrected by the last ANALYZE. */
extern WcTableSize wc_estimate_size(const WcSubject *subject, List *conditions);

/* The conditions are those of the clauses. ncolumns is how many the scan fills in. */
extern WcScanCost wc_estimate_scan(const WcSubject *subject, const WcTableSize *size, List *clauses,
								   List *conditions, int ncolumns);

#endif
