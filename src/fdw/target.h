/*
 * Identifies and locks the rows that UPDATE and DELETE change.
 *
 * PostgreSQL neither locks nor rechecks a foreign row, and fires BEFORE triggers ahead of the
 * wrapper's callback. So this module stands between ModifyTable and its input. A row comes through
 * only after it has passed every condition and join, is locked, and still qualifies.
 */
#ifndef WC_FDW_TARGET_H
#define WC_FDW_TARGET_H

#include "nodes/pathnodes.h"

#include "fdw/locker.h"

typedef struct WcTargetRows
{
	WcRowId id; /* of the row that came through last */
	WcLocker locker;

	/* private */
	ResultRelInfo *relation;
	ModifyTableState *node;
	AttrNumber *junk; /* by attnum - 1: where the input has an identifying column, or 0 */
	Datum *values;
	bool *nulls;
	StringInfoData key;
	struct WcSeen *done;
} WcTargetRows;

/* The wrapper's AddForeignUpdateTargets. */
extern void wc_target_add_columns(PlannerInfo *root, Index rtindex, RangeTblEntry *rte,
								  Relation relation);

/* Call it from BeginForeignModify. It needs no cleanup. */
extern WcTargetRows *wc_target_begin(ModifyTableState *node, ResultRelInfo *relation,
									 const WcTable *table);

/* Raises if a BEFORE trigger changed the current row. */
extern void wc_target_check_triggers(WcTargetRows *target);

/* Says that the current row was updated or deleted, so that a join does not bring it again. */
extern void wc_target_done(WcTargetRows *target, bool wrote);

#endif
