/*
 * Walks a block's columns, and tests each distinct qualifier against the selection once.
 */
#include "lsm/streak.h"

/* In wider rows, seeking to the selected columns beats looking at all. */
#define MAX_AVERAGE_WIDTH 64

_Static_assert(WC_PLAIN_SLACK <= WC_CHUNK_SLACK, "a page must have the slack that scans promise");

static bool
row_precedes(const WcBlock *block, uint32_t row, WcBytes bound)
{
	return wc_before_stop(wc_strings_get(&block->rows, row, block->file), bound);
}

static uint32_t
find_end(const WcSstableCursor *source, WcBytes bound)
{
	const WcBlock *block = &source->block;
	uint32_t whole = block->ncolumns - ((block->flags & WC_BLOCK_CUTS_COLUMN) != 0);
	uint32_t last = source->row; /* that is known to precede the bound */
	uint32_t end = block->nrows;

	/* Where sources interleave, the bound is near. */
	for (uint32_t step = 1; bound.data != NULL && end - last > 1; step *= 2)
	{
		uint32_t probe = last + WC_MIN(step, (end - last) / 2);

		if (row_precedes(block, probe, bound))
			last = probe;
		else
			end = probe;
	}
	return WC_MIN(wc_block_columns(block, end - 1).end, whole);
}

static WcStreakName
look_up_name(const WcStreak *streak, uint64_t name)
{
	const WcColumnRange *low = streak->rules.selection->columns;
	size_t count = (size_t) streak->rules.selection->ncolumns;
	WcColumnKey key;

	wc_block_spell_name(&streak->source->block, name, &key);
	if (key.area != WC_AREA_COLUMN)
		count = 0;
	else if (streak->rules.selects_all)
		return (WcStreakName){key.qualifier, low};
	while (count > 0)
	{
		const WcColumnRange *middle = &low[count / 2];

		if (!wc_before_stop(key.qualifier, middle->qualifiers.stop))
		{
			low = middle + 1;
			count -= count / 2 + 1;
		}
		else if (wc_bytes_compare(key.qualifier, middle->qualifiers.start) < 0)
			count /= 2;
		else
			return (WcStreakName){key.qualifier, middle};
	}
	return (WcStreakName){key.qualifier, NULL};
}

/* Passes the columns that are known not to be selected. */
static uint32_t
skip_unselected(const WcStreak *streak, uint32_t column)
{
	const WcPacked packed = streak->source->block.names;
	const WcStreakName *names = streak->names.items;
	size_t count = streak->names.count;

	for (uint32_t end = streak->end; column < end; column++)
	{
		uint64_t name = wc_packed_get(&packed, column);

		if (name >= count || names[name].range != NULL)
			break;
	}
	return column;
}

static inline void
enter_row_of(WcStreak *streak, uint32_t column)
{
	const WcBlock *block = &streak->source->block;

	if (column < streak->row_end)
		return;
	do
	{
		if (++streak->row == block->nrows)
			wc_file_damaged(block->file, "a column has no row");
		streak->row_end = (uint32_t) wc_packed_get(&block->first_columns, streak->row + 1);
	} while (column >= streak->row_end);
	streak->found->row = wc_strings_get(&block->rows, streak->row, block->file);
	streak->row_is_new = true;
	streak->witnessed = !streak->rules.every_row;
}

static WC_ALWAYS_INLINE void
enter_column(WcStreak *streak, uint32_t column, WcStreakName name)
{
	WcSlice cells = wc_block_cells(&streak->source->block, column);
	WcScanCell *found = streak->found;

	found->qualifier = name.qualifier;
	if (name.range != streak->range)
	{
		streak->range = name.range;
		streak->wants_values = name.range != NULL && name.range->values;
		streak->limit = name.range != NULL ? streak->rules.max_versions : 1;
		if (!streak->filters)
			streak->limit = WC_MIN(streak->limit, streak->rules.versions);
		found->kind = name.range != NULL ? WC_SCAN_VERSION : WC_SCAN_WITNESS;
		found->tag = name.range != NULL ? name.range->tag : -1;
		found->value = WC_EMPTY;
		found->value_is_plain = false;
	}

	streak->column = column;
	streak->first_cell = streak->cell = cells.first;
	streak->live = 0;
	if (streak->filters)
	{
		streak->cell_end = cells.end;
		streak->nreturned = 0;
		streak->last_ts = WC_TS_END;
	}
	else
	{
		streak->cell_end = cells.first + (uint32_t) WC_MIN(cells.end - cells.first, streak->limit);
		streak->witnessed = true;
	}
	streak->context->stats.cells_read += streak->cell_end - cells.first;
}

/* Goes to the first column from the given one on that is selected, or needed as a witness. */
static WC_ALWAYS_INLINE bool
find_column(WcStreak *streak, uint32_t column)
{
	for (; column < streak->end; column++)
	{
		uint64_t index = wc_packed_get(&streak->source->block.names, column);
		WcStreakName name =
			index < streak->names.count ? streak->names.items[index] : look_up_name(streak, index);

		if (name.range == NULL && !streak->rules.every_row)
		{
			column = skip_unselected(streak, column + 1) - 1;
			continue;
		}
		enter_row_of(streak, column);
		if (name.range != NULL || !streak->witnessed)
		{
			enter_column(streak, column, name);
			return true;
		}
	}
	streak->column = streak->end - 1;
	streak->cell = streak->cell_end;
	enter_row_of(streak, streak->column);
	return false;
}

bool
wc_streak_begin(WcStreak *streak, WcSstableCursor *source, WcBytes bound)
{
	static const WcColumnRange no_range;
	const WcStreakRules *rules = &streak->rules;
	const WcBlock *block = &source->block;

	if (!rules->selects_all && block->ncolumns > MAX_AVERAGE_WIDTH * block->nrows)
		return false;
	streak->end = find_end(source, bound);
	if (streak->end <= source->column)
		return false;

	streak->source = source;
	streak->filters = (block->flags & WC_BLOCK_HAS_NON_VERSIONS) || rules->min_ts != WC_TS_MIN ||
					  rules->max_ts != WC_TS_END;
	streak->range = &no_range;
	streak->row = source->row;
	streak->row_end = wc_block_columns(block, source->row).end;
	streak->found->row = source->cursor.cell.key.row;

	/* Remembering pays only if names recur. */
	streak->names.count = 0;
	if (streak->end - source->column > 2 * block->nqualifiers)
	{
		size_t count = WC_AREA_COLUMN + (size_t) block->nqualifiers;

		wc_vector_reserve(streak->context->arena, &streak->names, count);
		for (; streak->names.count < count; streak->names.count++)
			streak->names.items[streak->names.count] = look_up_name(streak, streak->names.count);
	}

	streak->cell_end = 0;
	find_column(streak, source->column);
	return true;
}

/* Moves on to the column's next version in the time range, if there is one. */
static inline bool
find_version(WcStreak *streak)
{
	const WcStreakRules *rules = &streak->rules;
	const WcBlock *block = &streak->source->block;

	for (; streak->cell < streak->cell_end; streak->cell++)
	{
		int64_t ts = wc_block_ts(block, streak->cell);

		if (ts == streak->last_ts || wc_packed_get(&block->kinds, streak->cell) != WC_CELL_PUT)
			continue;
		if (ts < rules->min_ts || streak->live == rules->versions)
			break;
		streak->last_ts = ts;
		streak->live++;
		if (ts >= rules->max_ts)
			continue;
		if (++streak->nreturned == streak->limit)
			streak->cell_end = streak->cell + 1;
		streak->witnessed = true;
		return true;
	}
	return false;
}

static bool
advance_and_filter(WcStreak *streak)
{
	while (!find_version(streak))
		if (!find_column(streak, streak->column + 1))
			return false;
	return wc_streak_report(streak, streak->cell++);
}

bool
wc_streak_advance(WcStreak *streak)
{
	if (streak->filters)
		return advance_and_filter(streak);
	if (!find_column(streak, streak->column + 1))
		return false;
	streak->live = 1;
	return wc_streak_report(streak, streak->cell++);
}

bool
wc_streak_skip_row(WcStreak *streak)
{
	streak->cell = streak->cell_end;
	streak->column = WC_MIN(streak->row_end, streak->end) - 1;
	return streak->row_end < streak->end;
}
