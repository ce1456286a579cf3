/*
 * Merges cursors into one order.
 *
 * A heap orders the cursors by row alone. Only those on the current row compare columns, and only
 * those on the current column compare versions, so a row that one source holds costs no comparison
 * after its first entry.
 */
#ifndef WC_LSM_MERGE_H
#define WC_LSM_MERGE_H

#include "base/cursor.h"

typedef WC_VECTOR(WcCursor *) WcCursors;

/* Set the arena and zero the rest. */
typedef struct WcMerge
{
	WcArena *arena;
	WcCursors sources;
	WcCursors later_rows; /* a heap */
	WcCursors in_row;     /* descending by column, so the current column's come last */
	size_t in_column;
	WcCursor *current; /* NULL at the end */
} WcMerge;

static inline void
wc_merge_clear(WcMerge *merge)
{
	merge->sources.count = 0;
	merge->current = NULL;
}

extern void wc_merge_add(WcMerge *merge, WcCursor *cursor);

/* As WcCursor.seek. After WC_SEEK_BEFORE the merge cannot advance until it seeks again. */
extern WcStep wc_merge_seek(WcMerge *merge, const WcColumnKey *key, WcSeek mode);

/* Moves forward to the first column at or after a key in the current row. */
extern WcStep wc_merge_skip_to(WcMerge *merge, const WcColumnKey *key);

extern WcStep wc_merge_advance_several(WcMerge *merge, WcStep step);
extern WcStep wc_merge_leave_row(WcMerge *merge);

/* Moves to the next entry, column or row, and returns the largest boundary crossed. */
static inline WcStep
wc_merge_advance(WcMerge *merge, WcStep step)
{
	WcCursor *cursor = merge->current;

	if (merge->in_row.count > 1)
		return wc_merge_advance_several(merge, step);
	cursor->advance(cursor, step);
	return cursor->step < WC_STEP_ROW ? cursor->step : wc_merge_leave_row(merge);
}

#endif
