/*
 * Each cursor says which boundary it crossed, so the merge keeps no copy of any key.
 */
#include "lsm/merge.h"

void
wc_merge_add(WcMerge *merge, WcCursor *cursor)
{
	wc_vector_push(merge->arena, &merge->sources, cursor);
	wc_vector_reserve(merge->arena, &merge->later_rows, merge->sources.count);
	wc_vector_reserve(merge->arena, &merge->in_row, merge->sources.count);
}

static inline int
compare_rows(const WcCursor *a, const WcCursor *b)
{
	return wc_bytes_compare(a->cell.key.row, b->cell.key.row);
}

static void
heap_push(WcCursors *heap, WcCursor *cursor)
{
	size_t at = heap->count++;

	for (; at > 0 && compare_rows(cursor, heap->items[(at - 1) / 2]) < 0; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = cursor;
}

static WcCursor *
heap_pop(WcCursors *heap)
{
	WcCursor *top = heap->items[0];
	WcCursor *last = heap->items[--heap->count];
	size_t at = 0;

	for (size_t child = 1; child < heap->count; at = child, child = 2 * child + 1)
	{
		if (child + 1 < heap->count && compare_rows(heap->items[child + 1], heap->items[child]) < 0)
			child++;
		if (compare_rows(last, heap->items[child]) <= 0)
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = last;
	return top;
}

static void
join_row(WcMerge *merge, WcCursor *cursor)
{
	WcCursor **items = merge->in_row.items;
	size_t at = merge->in_row.count++;

	for (; at > 0 && wc_column_compare(&items[at - 1]->cell.key, &cursor->cell.key) < 0; at--)
		items[at] = items[at - 1];
	items[at] = cursor;
}

/* Files a cursor that has left its column. */
static void
place(WcMerge *merge, WcCursor *cursor)
{
	if (cursor->step < WC_STEP_ROW)
		join_row(merge, cursor);
	else if (cursor->step == WC_STEP_ROW)
		heap_push(&merge->later_rows, cursor);
}

/* Keeps the winner last among the column's cursors. */
static void
pick_version(WcMerge *merge)
{
	WcCursor **last = wc_vector_last(&merge->in_row);

	for (WcCursor **other = last - (merge->in_column - 1); other < last; other++)
		if (wc_version_precedes(&(*other)->cell, &(*last)->cell))
		{
			WcCursor *winner = *other;

			*other = *last;
			*last = winner;
		}
	merge->current = *last;
}

static void
enter_column(WcMerge *merge)
{
	WcCursor **last = wc_vector_last(&merge->in_row);

	merge->in_column = 1;
	while (merge->in_column < merge->in_row.count &&
		   wc_column_compare(&(*(last - merge->in_column))->cell.key, &(*last)->cell.key) == 0)
		merge->in_column++;
	pick_version(merge);
}

/* Goes on once no cursor is left in the current column. */
static WcStep
next_column(WcMerge *merge)
{
	WcCursors *heap = &merge->later_rows;
	WcStep step = WC_STEP_COLUMN;

	if (merge->in_row.count == 0)
	{
		if (heap->count == 0)
		{
			merge->current = NULL;
			return WC_STEP_END;
		}
		do
			join_row(merge, heap_pop(heap));
		while (heap->count > 0 && compare_rows(heap->items[0], merge->in_row.items[0]) == 0);
		step = WC_STEP_ROW;
	}
	enter_column(merge);
	return step;
}

WcStep
wc_merge_leave_row(WcMerge *merge)
{
	WcCursor *cursor = merge->current;
	const WcCursors *heap = &merge->later_rows;

	if (cursor->step == WC_STEP_ROW &&
		(heap->count == 0 || compare_rows(cursor, heap->items[0]) < 0))
		return WC_STEP_ROW;
	merge->in_row.count = 0;
	place(merge, cursor);
	return next_column(merge);
}

/* Files again the last count cursors of the row, which have all left their columns. */
static WcStep
place_moved(WcMerge *merge, size_t count)
{
	size_t end = merge->in_row.count;

	/* Each writes at or before the index that was just read. */
	merge->in_row.count -= count;
	for (size_t i = end - count; i < end; i++)
		place(merge, merge->in_row.items[i]);
	return next_column(merge);
}

static WcStep
advance_one_cell(WcMerge *merge)
{
	WcCursor *cursor = merge->current;

	cursor->advance(cursor, WC_STEP_CELL);
	if (cursor->step != WC_STEP_CELL)
	{
		if (--merge->in_column == 0)
			return place_moved(merge, 1);
		merge->in_row.count--;
		place(merge, cursor);
	}
	pick_version(merge);
	return WC_STEP_CELL;
}

WcStep
wc_merge_advance_several(WcMerge *merge, WcStep step)
{
	size_t count = step == WC_STEP_ROW ? merge->in_row.count : merge->in_column;

	if (step == WC_STEP_CELL)
		return advance_one_cell(merge);
	for (size_t i = merge->in_row.count - count; i < merge->in_row.count; i++)
		merge->in_row.items[i]->advance(merge->in_row.items[i], step);
	return place_moved(merge, count);
}

WcStep
wc_merge_skip_to(WcMerge *merge, const WcColumnKey *key)
{
	size_t count = 0;

	for (; count < merge->in_row.count; count++)
	{
		WcCursor *cursor = merge->in_row.items[merge->in_row.count - 1 - count];

		if (wc_column_compare(&cursor->cell.key, key) >= 0)
			break;
		cursor->seek(cursor, key, WC_SEEK_FROM);
		if (cursor->step == WC_STEP_ROW && wc_bytes_equal(cursor->cell.key.row, key->row))
			cursor->step = WC_STEP_COLUMN;
	}
	return place_moved(merge, count);
}

WcStep
wc_merge_seek(WcMerge *merge, const WcColumnKey *key, WcSeek mode)
{
	merge->later_rows.count = 0;
	merge->in_row.count = 0;
	merge->current = NULL;
	for (size_t i = 0; i < merge->sources.count; i++)
	{
		WcCursor *cursor = merge->sources.items[i];

		cursor->seek(cursor, key, mode);
		if (mode != WC_SEEK_BEFORE)
			place(merge, cursor);
		else if (cursor->step != WC_STEP_END &&
				 (merge->current == NULL ||
				  wc_key_compare(&cursor->cell.key, &merge->current->cell.key) > 0))
			merge->current = cursor;
	}
	if (mode != WC_SEEK_BEFORE)
		return next_column(merge);
	return merge->current ? WC_STEP_ROW : WC_STEP_END;
}
