/*
 * What a plan pushes down to its scan: how it is kept in the plan, and read back to run or show it.
 */
#ifndef WC_FDW_PUSHED_H
#define WC_FDW_PUSHED_H

#include "fdw/condition.h"
#include "fdw/reader.h"

typedef struct WcPushed
{
	WcReaderOptions options;
	Index relid;   /* the relation's number in its own query level */
	List *clauses; /* as the query has them; only for show */

	/* private */
	const WcBoundStep *steps;
	int nsteps;
	List *arguments; /* of ExprState */
} WcPushed;

/* From a list of WcCondition. */
extern List *wc_pushed_pack(const WcSubject *subject, List *conditions,
							const WcReaderOptions *options);

/* Evaluates nothing. */
extern WcPushed wc_pushed_begin(List *private, List *arguments, PlanState *parent);

/* The selection for the parameters as they are now, in the current memory context. */
extern WcSelection *wc_pushed_select(const WcPushed *pushed, const WcTable *table,
									 ExprContext *econtext);

#endif
