/*
 * Sets of byte strings, as ascending lists of ranges that neither overlap nor are empty.
 *
 * Results are allocated in the current memory context and may share memory with the arguments.
 */
#ifndef WC_FDW_RANGESET_H
#define WC_FDW_RANGESET_H

#include "base/bytes.h"

typedef struct WcRangeSet
{
	int count;
	WcRange *ranges;
	bool discrete; /* each range stands for one value, as those of an IN list do */
} WcRangeSet;

/* The set of all strings. */
extern WcRangeSet wc_rangeset_all(void);
extern bool wc_rangeset_is_all(WcRangeSet set);

/* Makes a set in place from ranges in any order, which may overlap or be empty. */
extern WcRangeSet wc_rangeset_make(WcRange *ranges, int count, bool discrete);
extern WcRangeSet wc_rangeset_of(WcRange range);

extern WcRangeSet wc_rangeset_union(const WcRangeSet *sets, int nsets);
extern WcRangeSet wc_rangeset_intersect(WcRangeSet a, WcRangeSet b);

/* The index of the first range that stops after bytes, or set.count. */
extern int wc_rangeset_find(WcRangeSet set, WcBytes bytes);
extern bool wc_rangeset_contains(WcRangeSet set, WcBytes bytes);

#endif
