/*
 * Turns the sets of a selection's key parts into seeks.
 *
 * As long as leading parts have lists of values, each combination of them with a range of the next
 * part is one range of keys. Conditions on parts after that make a skip scan: rows are tested as
 * they come, and after a few misses the scan seeks to the next key that could match.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "fdw/cursor.h"

/* Beyond this many combinations, the keys that exist are a better guide than the lists. */
#define MAX_COMBINATIONS 4096

/* A seek costs more than a step, which matters where leading parts hardly repeat. */
#define MISSES_BEFORE_SEEK 4

void
wc_cursor_init(WcCursor *cursor, const WcTable *table, Snapshot snapshot)
{
	*cursor = (WcCursor){
		.scan = wc_read_begin(table->storage, snapshot),
		.spec = {.min_ts = WC_TS_MIN, .max_ts = WC_TS_END, .max_versions = 1},
		.families = palloc(table->nfamilies * sizeof(WcFamily *)),
		.table = table,
		.selected = palloc(table->nfamilies * sizeof(WcFamilySelection)),
		.steps = palloc(table->key.nparts * sizeof(int)),
		.exhausted = true,
	};
	cursor->spec.families = cursor->selected;
	if (table->key.nparts > 1)
	{
		initStringInfo(&cursor->prefix);
		initStringInfo(&cursor->start);
		initStringInfo(&cursor->stop);
	}
}

void
wc_cursor_add_family(WcCursor *cursor, const WcFamily *family, const WcColumnRange *columns,
					 int ncolumns)
{
	int index = cursor->spec.nfamilies++;

	cursor->families[index] = family;
	cursor->selected[index] =
		(WcFamilySelection){.family = family->id, .ncolumns = ncolumns, .columns = columns};
}

void
wc_cursor_add_qualifiers(WcCursor *cursor, const WcFamily *family, WcRangeSet qualifiers,
						 bool values)
{
	WcColumnRange *columns;

	if (qualifiers.count == 0)
		return;
	columns = palloc(qualifiers.count * sizeof(WcColumnRange));
	for (int i = 0; i < qualifiers.count; i++)
		columns[i] = (WcColumnRange){.qualifiers = qualifiers.ranges[i], .values = values};
	wc_cursor_add_family(cursor, family, columns, qualifiers.count);
}

void
wc_cursor_set_time(WcCursor *cursor, WcInterval ts)
{
	cursor->spec.min_ts = ts.min;
	cursor->spec.max_ts = ts.max < WC_TS_END ? ts.max + 1 : WC_TS_END;
}

static WcRangeSet
part_set(const WcCursor *cursor, int part)
{
	return cursor->selection->sets[WC_AXIS_KEY + part];
}

void
wc_cursor_seek(WcCursor *cursor, const WcSelection *selection, WcRange rows)
{
	double combinations;

	cursor->selection = selection;
	cursor->rows = wc_range_intersect(rows, selection->rows);
	cursor->scanning = false;
	cursor->exhausted = cursor->spec.nfamilies == 0 || cursor->spec.min_ts >= cursor->spec.max_ts;

	cursor->filtered = 0;
	for (int part = 0; part < selection->key->nparts; part++)
	{
		cursor->steps[part] = 0;
		cursor->exhausted |= part_set(cursor, part).count == 0;
		if (!wc_rangeset_is_all(part_set(cursor, part)))
			cursor->filtered = part + 1;
	}

	cursor->enumerated = 1;
	combinations = part_set(cursor, 0).count;
	while (cursor->enumerated < cursor->filtered &&
		   part_set(cursor, cursor->enumerated - 1).discrete)
	{
		int count = part_set(cursor, cursor->enumerated).count;

		if (count > 1 && combinations > 1 && combinations * count > MAX_COMBINATIONS)
			break;
		combinations *= count;
		cursor->enumerated++;
	}
}

static void
append_bytes(StringInfo buffer, WcBytes bytes)
{
	appendBinaryStringInfo(buffer, (const char *) bytes.data, (int) bytes.len);
}

/* Puts a part's bound behind the parts before it. No bound becomes the end of that prefix. */
static WcBytes
key_bound(StringInfo buffer, WcBytes prefix, WcBytes bound)
{
	resetStringInfo(buffer);
	if (bound.data != NULL)
	{
		append_bytes(buffer, prefix);
		append_bytes(buffer, bound);
	}
	else
	{
		WcRange all = wc_range_prefix(wc_current_arena(), prefix);

		pfree(unconstify(uint8_t *, all.start.data));
		if (all.stop.data == NULL)
			return WC_UNBOUNDED;
		append_bytes(buffer, all.stop);
		pfree(unconstify(uint8_t *, all.stop.data));
	}
	return wc_bytes(buffer->data, buffer->len);
}

static WcRange
part_range(const WcCursor *cursor, int part)
{
	WcRangeSet set = part_set(cursor, part);
	int step = cursor->steps[part];

	return set.ranges[cursor->spec.reverse_rows ? set.count - 1 - step : step];
}

/* Takes the current combination of the enumerated parts, and moves on to the next. */
static WcRange
take_range(WcCursor *cursor)
{
	int part = cursor->enumerated - 1;
	WcRange range = part_range(cursor, part);

	if (part > 0)
	{
		WcBytes prefix;

		resetStringInfo(&cursor->prefix);
		for (int i = 0; i < part; i++)
			append_bytes(&cursor->prefix, part_range(cursor, i).start);
		prefix = wc_bytes(cursor->prefix.data, cursor->prefix.len);
		range.start = key_bound(&cursor->start, prefix, range.start);
		range.stop = key_bound(&cursor->stop, prefix, range.stop);
	}

	while (part >= 0 && ++cursor->steps[part] == part_set(cursor, part).count)
		cursor->steps[part--] = 0;
	cursor->exhausted = part < 0;
	return wc_range_intersect(range, cursor->rows);
}

static void
seek_range(WcCursor *cursor)
{
	cursor->misses = 0;
	cursor->scanning = cursor->range.start.data != NULL && !wc_range_is_empty(cursor->range);
	if (cursor->scanning)
	{
		wc_scan_seek(cursor->scan, &cursor->spec, cursor->range);
		cursor->seeks++;
	}
}

/* Seeks to the nearest key whose part, which follows prefix and is now value, is in the set. */
static void
skip_ahead(WcCursor *cursor, WcRangeSet set, WcBytes prefix, WcBytes value)
{
	int next = wc_rangeset_find(set, value);

	if (cursor->spec.reverse_rows)
		cursor->range.stop =
			key_bound(&cursor->stop, prefix, next > 0 ? set.ranges[next - 1].stop : WC_EMPTY);
	else
		cursor->range.start = key_bound(&cursor->start, prefix,
										next < set.count ? set.ranges[next].start : WC_UNBOUNDED);
	seek_range(cursor);
}

/* Tests the filtered parts of a row. If they fail, moves the scan past the row. */
static bool
accept_row(WcCursor *cursor, WcBytes row)
{
	const WcKey *key = cursor->selection->key;
	size_t start = wc_key_leading_length(key, row, cursor->enumerated);

	for (int part = cursor->enumerated; part < cursor->filtered; part++)
	{
		size_t end = wc_key_leading_length(key, row, part + 1);
		WcBytes value = wc_bytes(row.data + start, end - start);

		if (!wc_rangeset_contains(part_set(cursor, part), value))
		{
			if (++cursor->misses < MISSES_BEFORE_SEEK)
				wc_scan_skip_row(cursor->scan);
			else
				skip_ahead(cursor, part_set(cursor, part), wc_bytes(row.data, start), value);
			return false;
		}
		start = end;
	}
	cursor->misses = 0;
	return true;
}

const WcScanCell *
wc_cursor_advance(WcCursor *cursor, const WcScanCell *cell)
{
	for (;;)
	{
		CHECK_FOR_INTERRUPTS();
		if (cell == NULL)
		{
			cursor->scanning = false;
			if (cursor->exhausted)
				return NULL;
			cursor->range = take_range(cursor);
			seek_range(cursor);
		}
		else if (cursor->filtered <= cursor->enumerated || accept_row(cursor, cell->row))
			return cell;
		cell = cursor->scanning ? wc_scan_next(cursor->scan) : NULL;
	}
}
