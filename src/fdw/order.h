/*
 * The orders in which a scan can return its rows, as the planner names them.
 */
#ifndef WC_FDW_ORDER_H
#define WC_FDW_ORDER_H

#include "fdw/condition.h"

typedef struct WcOrdering
{
	int order;      /* WcOrderFlag bits */
	List *pathkeys; /* as much of it as the query has a use for; may be NIL */
} WcOrdering;

/* The stored order, or with `turn`, the one that gives the most of the order the query asks for. */
extern WcOrdering wc_order_find(const WcSubject *subject, List *conditions, bool turn);

#endif
