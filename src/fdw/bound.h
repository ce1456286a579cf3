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

typedef enum WcBoundKind
{
	WC_BOUND_LESS = BTLessStrategyNumber,
	WC_BOUND_LESS_EQUAL = BTLessEqualStrategyNumber,
	WC_BOUND_EQUAL = BTEqualStrategyNumber,
	WC_BOUND_GREATER_EQUAL = BTGreaterEqualStrategyNumber,
	WC_BOUND_GREATER = BTGreaterStrategyNumber,
	WC_BOUND_LIKE,
	WC_BOUND_STARTS_WITH,
	WC_BOUND_AND,
	WC_BOUND_OR,

	/* Keys from, or up to, those that pass the children: equality tests of adjacent key parts. */
	WC_BOUND_KEYS_FROM,
	WC_BOUND_KEYS_UP_TO
} WcBoundKind;

/* Plain data, so that a plan can hold it. */
typedef struct WcBoundStep
{
	WcBoundKind kind;
	int children;

	/* tests */
	int attnum;
	bool any;    /* the argument is an array, and one element must pass */
	Oid type;    /* of the argument, or of its elements */
	Oid compare; /* between different date and time types: their btree comparison function */
} WcBoundStep;

/*
 * Narrows a selection by a series of conditions, in the current memory context. What is left is
 * exactly what they accept, except where fdw/condition.h calls a condition inexact.
 */
extern void wc_bound_apply(WcSelection *selection, const WcTable *table, const WcBoundStep *steps,
						   int nsteps, List *arguments, ExprContext *econtext);

#endif
