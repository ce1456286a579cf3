/*
 * Walks a block's columns, and tests each distinct qualifier against the selection once.
 */
#include "lsm/streak.h"

/* In wider rows, seeking to the selected columns beats looking at all. */
#define MAX_AVERAGE_WIDTH 64

#define NOT_SELECTED (-1)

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

static inline int
find_range(const WcStreak *streak, uint64_t name)
{
	const WcFamilySelection *selection = streak->rules.selection;
	int low = 0;
	int high = selection->ncolumns;
	WcColumnKey key;

	wc_block_spell_name(&streak->source->block, name, &key);
	while (low < high && key.area == WC_AREA_COLUMN)
	{
		int middle = low + (high - low) / 2;
		const WcRange *range = &selection->columns[middle].qualifiers;

		if (!wc_before_stop(key.qualifier, range->stop))
			low = middle + 1;
		else if (wc_bytes_compare(key.qualifier, range->start) < 0)
			high = middle;
		else
			return middle;
	}
	return NOT_SELECTED;
}

static inline int
range_of(const WcStreak *streak, uint64_t name)
{
	if (streak->rules.selects_all)
		return name >= WC_AREA_COLUMN ? 0 : NOT_SELECTED;
	return name < streak->choices.count ? streak->choices.items[name] : find_range(streak, name);
}

/* Passes the columns that are known not to be selected. */
static uint32_t
skip_unselected(const WcStreak *streak, uint32_t column)
{
	const WcPacked names = streak->source->block.names;
	const int *choices = streak->choices.items;
	size_t nchoices = streak->choices.count;

	for (uint32_t end = streak->end; column < end; column++)
	{
		uint64_t name = wc_packed_get(&names, column);

		if (name >= nchoices || choices[name] != NOT_SELECTED)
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

static inline void
enter_column(WcStreak *streak, uint64_t name, int range)
{
	const WcBlock *block = &streak->source->block;
	const WcColumnRange *columns = streak->rules.selection->columns;
	WcSlice cells = wc_block_cells(block, streak->column);
	WcScanCell *found = streak->found;
	WcColumnKey key;

	wc_block_spell_name(block, name, &key);
	found->qualifier = key.qualifier;
	found->kind = range >= 0 ? WC_SCAN_VERSION : WC_SCAN_WITNESS;
	found->tag = range >= 0 ? columns[range].tag : -1;
	streak->wants_values = range >= 0 && columns[range].values;
	if (!streak->wants_values)
	{
		found->value = WC_EMPTY;
		found->value_is_plain = false;
	}

	streak->first_cell = streak->cell = cells.first;
	streak->cell_end = cells.end;
	streak->live = 0;
	if (!streak->filters)
	{
		streak->cell_end =
			cells.first + WC_MIN(cells.end - cells.first, range >= 0 ? streak->limit : 1);
		streak->witnessed = true;
	}
	streak->nreturned = 0;
	streak->last_ts = WC_TS_END;
	streak->context->stats.cells_read += streak->cell_end - cells.first;
}

/* Goes to the first column from the given one on that is selected, or needed as a witness. */
static inline bool
find_column(WcStreak *streak, uint32_t column)
{
	uint32_t end = streak->end;

	for (; column < end; column++)
	{
		uint64_t name;
		int range;

		if (streak->choices.count > 0 && !streak->rules.every_row &&
			(column = skip_unselected(streak, column)) == end)
			break;
		name = wc_packed_get(&streak->source->block.names, column);
		range = range_of(streak, name);
		if (range == NOT_SELECTED && !streak->rules.every_row)
			continue;
		enter_row_of(streak, column);
		if (range == NOT_SELECTED && streak->witnessed)
			continue;
		streak->column = column;
		enter_column(streak, name, range);
		return true;
	}
	streak->column = end - 1;
	streak->cell = streak->cell_end;
	enter_row_of(streak, streak->column);
	return false;
}

bool
wc_streak_begin(WcStreak *streak, WcSstableCursor *source, WcBytes bound)
{
	const WcStreakRules *rules = &streak->rules;
	const WcBlock *block = &source->block;
	uint64_t limit = WC_MIN(rules->versions, rules->max_versions);

	if (!rules->selects_all && block->ncolumns > MAX_AVERAGE_WIDTH * block->nrows)
		return false;
	streak->end = find_end(source, bound);
	if (streak->end <= source->column)
		return false;

	streak->source = source;
	streak->filters = (block->flags & WC_BLOCK_HAS_NON_VERSIONS) || rules->min_ts != WC_TS_MIN ||
					  rules->max_ts != WC_TS_END;
	streak->limit = (uint32_t) WC_MIN(limit, UINT32_MAX);
	streak->row = source->row;
	streak->row_end = wc_block_columns(block, source->row).end;
	streak->found->row = source->cursor.cell.key.row;

	/* Remembering pays only if names recur. */
	streak->choices.count = 0;
	if (!rules->selects_all && streak->end - source->column > block->nqualifiers)
	{
		size_t count = WC_AREA_COLUMN + (size_t) block->nqualifiers;

		wc_vector_reserve(streak->context->arena, &streak->choices, count);
		for (; streak->choices.count < count; streak->choices.count++)
			streak->choices.items[streak->choices.count] =
				find_range(streak, streak->choices.count);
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
		if (++streak->nreturned == rules->max_versions || streak->found->kind == WC_SCAN_WITNESS)
			streak->cell_end = streak->cell + 1;
		streak->witnessed = true;
		return true;
	}
	return false;
}

bool
wc_streak_advance(WcStreak *streak)
{
	if (streak->filters)
	{
		while (!find_version(streak))
			if (!find_column(streak, streak->column + 1))
				return false;
	}
	else if (find_column(streak, streak->column + 1))
		streak->live = 1;
	else
		return false;
	return wc_streak_report(streak, streak->cell++);
}

bool
wc_streak_skip_row(WcStreak *streak)
{
	streak->cell = streak->cell_end;
	streak->column = WC_MIN(streak->row_end, streak->end) - 1;
	return streak->row_end < streak->end;
}
