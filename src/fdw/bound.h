/*
 * Pushed conditions as a flat program, and its evaluation to a selection.
 *
 * A program is a tree in prefix order. Each test takes the next of the program's arguments, which
 * are expressions that do not change during one scan.
 */
#ifndef WC_FDW_BOUND_H
#define WC_FDW_BOUND_H

#include "access/stratnum.h"
#include "nodes/execnodes.h"

#include "fdw/selection.h"

typedef enum WcStepKind
{
	WC_STEP_LESS = BTLessStrategyNumber,
	WC_STEP_LESS_EQUAL = BTLessEqualStrategyNumber,
	WC_STEP_EQUAL = BTEqualStrategyNumber,
	WC_STEP_GREATER_EQUAL = BTGreaterEqualStrategyNumber,
	WC_STEP_GREATER = BTGreaterStrategyNumber,
	WC_STEP_LIKE,
	WC_STEP_STARTS_WITH,
	WC_STEP_AND,
	WC_STEP_OR,

	/* Keys from, or up to, those that pass the children: equality tests of adjacent key parts. */
	WC_STEP_KEYS_FROM,
	WC_STEP_KEYS_UP_TO
} WcStepKind;

/* Plain data, so that a plan can hold it. */
typedef struct WcStep
{
	WcStepKind kind;
	int children;

	/* tests */
	int attnum;
	bool any;    /* the argument is an array, and one element must pass */
	Oid type;    /* of the argument, or of its elements */
	Oid compare; /* between different date and time types: their btree comparison function */
} WcStep;

/*
 * Narrows a selection by a series of conditions, in the current memory context. What is left is
 * exactly what they accept, except where fdw/condition.h calls a condition inexact.
 */
extern void wc_bound_apply(WcSelection *selection, const WcTable *table, const WcStep *steps,
						   int nsteps, List *arguments, ExprContext *econtext);

#endif
