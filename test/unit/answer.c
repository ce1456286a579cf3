/*
 * An answer lists every cell that may come, in order, and says when each can be left out.
 */
#include "answer.h"

#include "check.h"

typedef enum Need
{
	NEED_ALWAYS,
	NEED_NEVER,
	NEED_UNLESS_LOST, /* the next item, which overrules it, may come instead */
	NEED_ROW          /* no cell, but one of its row must have come */
} Need;

typedef struct Item
{
	Need need;
	int row;
	int column;
	WcScanCell cell; /* its ts is the lowest that is right */
	int64_t max_ts;
} Item;

struct Answer
{
	WcArena *arena;
	const Names *names;
	const WcScanSpec *spec;
	WC_VECTOR(Item) items;
	WC_VECTOR(Item) spans; /* exhaustive: of a column, the bounds and then each lost version */
	size_t next;
	int last_row;
};

static const Version *
newest_in_range(const Versions *versions, const WcScanSpec *spec)
{
	for (size_t i = 0; i < versions->count; i++)
		if (versions->items[i].ts < spec->max_ts)
			return versions->items[i].ts >= spec->min_ts ? &versions->items[i] : NULL;
	return NULL;
}

static bool
must_report_lost(const Column *column, const WcScanSpec *spec)
{
	const Version *live = newest_in_range(&column->live, spec);
	const Version *lost = newest_in_range(&column->lost, spec);

	return spec->report_lost && lost != NULL && (live == NULL || live->ts < lost->ts);
}

/* Files keep only the bounds of what was pushed out. */
static bool
may_report_lost(const Column *column, const WcScanSpec *spec)
{
	const Version *live = newest_in_range(&column->live, spec);

	return spec->report_lost && column->lowest_lost < spec->max_ts &&
		   column->highest_lost >= spec->min_ts &&
		   (live == NULL || live->ts < column->highest_lost);
}

static void
add_spans(Answer *answer, Item item, const Column *column)
{
	item.need = NEED_NEVER;
	item.cell.kind = WC_SCAN_LOST;
	item.cell.ts = column->lowest_lost;
	item.max_ts = column->highest_lost;
	wc_vector_push(answer->arena, &answer->spans, item);
	for (size_t i = 0; i < column->lost.count; i++)
	{
		item.need = NEED_ALWAYS;
		item.cell.ts = item.max_ts = column->lost.items[i].ts;
		wc_vector_push(answer->arena, &answer->spans, item);
	}
}

static void
add_column(Answer *answer, Item item, const Column *column, const WcColumnRange *range)
{
	const WcScanSpec *spec = answer->spec;
	bool may_be_lost = !spec->exhaustive && may_report_lost(column, spec);
	uint64_t count = 0;

	item.cell.tag = range->tag;
	item.need = may_be_lost ? NEED_UNLESS_LOST : NEED_ALWAYS;
	for (size_t i = 0; i < column->live.count; i++)
	{
		const Version *version = &column->live.items[i];

		if (version->ts < spec->min_ts || version->ts >= spec->max_ts ||
			count++ >= spec->max_versions)
			continue;
		item.cell.ts = item.max_ts = version->ts;
		item.cell.value = range->values ? version->value : WC_EMPTY;
		item.cell.version = i + 1;
		wc_vector_push(answer->arena, &answer->items, item);
	}
	if (spec->exhaustive)
		add_spans(answer, item, column);
	if (!may_be_lost)
		return;
	item.need = must_report_lost(column, spec) ? NEED_ALWAYS : NEED_NEVER;
	item.cell.kind = WC_SCAN_LOST;
	item.cell.ts = column->lowest_lost;
	item.max_ts = column->highest_lost;
	wc_vector_push(answer->arena, &answer->items, item);
}

/* Returns whether the family has a live cell or marker in the time range. */
static bool
add_witness(Answer *answer, Item item, const Column *columns)
{
	const WcScanSpec *spec = answer->spec;
	const Version *marker = newest_in_range(&columns[MARKER].live, spec);
	bool exists = marker != NULL;
	bool may_have_existed = may_report_lost(&columns[MARKER], spec);

	item.need = NEED_NEVER;
	item.cell.kind = WC_SCAN_WITNESS;
	item.cell.ts = spec->report_lost ? WC_TS_MIN : spec->min_ts;
	item.max_ts = spec->max_ts - 1;
	if (marker != NULL && !may_have_existed)
		item.cell.ts = item.max_ts = marker->ts;

	for (int i = 0; i < answer->names->nqualifiers; i++)
	{
		exists |= newest_in_range(&columns[i].live, spec) != NULL;
		may_have_existed |= may_report_lost(&columns[i], spec);
	}
	if (exists || may_have_existed)
		wc_vector_push(answer->arena, &answer->items, item);
	return exists;
}

static void
add_family(Answer *answer, Item item, const Column *columns)
{
	const WcFamilySelection *selection = &answer->spec->families[item.cell.family];
	int count = answer->names->nqualifiers;

	item.cell.qualifier = WC_EMPTY;
	if (answer->spec->exhaustive)
		add_column(answer, item, &columns[MARKER], &(WcColumnRange){.tag = WC_TAG_MARKER});
	for (int i = 0; i < count; i++)
	{
		item.column = answer->spec->reverse_columns ? count - 1 - i : i;
		item.cell.qualifier = answer->names->qualifiers[item.column];
		for (int j = 0; j < selection->ncolumns; j++)
			if (wc_range_contains(selection->columns[j].qualifiers, item.cell.qualifier))
				add_column(answer, item, &columns[item.column], &selection->columns[j]);
	}
}

static void
add_row(Answer *answer, const Model *model, int row)
{
	const WcScanSpec *spec = answer->spec;
	bool must_appear = false;

	for (int i = 0; i < spec->nfamilies; i++)
	{
		Item item = {.row = row, .cell = {.family = i, .row = answer->names->rows[row]}};
		int family = 0;

		while (answer->names->families[family] != spec->families[i].family)
			family++;
		if (spec->every_row)
			must_appear |= add_witness(answer, item, model->columns[family][row]);
		add_family(answer, item, model->columns[family][row]);
	}
	if (must_appear)
		wc_vector_push(answer->arena, &answer->items, (Item){.need = NEED_ROW, .row = row});
}

Answer *
answer_create(WcArena *arena, const Model *model, const WcScanSpec *spec, WcRange rows)
{
	Answer *answer = wc_alloc(arena, sizeof(*answer));
	int count = spec->min_ts < spec->max_ts ? model->names->nrows : 0;

	*answer = (Answer){arena, model->names, spec, .last_row = -1};
	for (int i = 0; i < count; i++)
	{
		int row = spec->reverse_rows ? count - 1 - i : i;

		if (wc_range_contains(rows, model->names->rows[row]))
			add_row(answer, model, row);
	}
	return answer;
}

static bool
matches(const Item *item, const WcScanCell *cell)
{
	const WcScanCell *wanted = &item->cell;

	return cell != NULL && item->need != NEED_ROW && cell->kind == wanted->kind &&
		   (cell->tag == WC_TAG_MARKER) == (wanted->tag == WC_TAG_MARKER) &&
		   cell->family == wanted->family && cell->ts >= wanted->ts && cell->ts <= item->max_ts &&
		   wc_bytes_equal(cell->row, wanted->row) &&
		   (cell->kind == WC_SCAN_WITNESS || wc_bytes_equal(cell->qualifier, wanted->qualifier));
}

static bool
can_pass(const Answer *answer, const Item *item, const WcScanCell *cell)
{
	if (item->need == NEED_UNLESS_LOST)
		return matches(item + 1, cell);
	return item->need == NEED_ROW ? answer->last_row == item->row : item->need == NEED_NEVER;
}

static int
number_of(const WcBytes *names, int count, WcBytes name)
{
	while (count-- > 0 && !wc_bytes_equal(names[count], name))
		;
	return count;
}

static void
describe(const Answer *answer, const char *label, const WcScanCell *cell)
{
	static const char *const kinds[] = {"version", "witness", "lost"};
	const Names *names = answer->names;

	if (cell == NULL)
		print_error("%s the end\n", label);
	else
		print_error("%s %s: row %d, family %d, column %d, ts %" PRId64 "\n", label,
					kinds[cell->kind], number_of(names->rows, names->nrows, cell->row),
					answer->spec->families[cell->family].family,
					cell->kind == WC_SCAN_WITNESS
						? MARKER
						: number_of(names->qualifiers, names->nqualifiers, cell->qualifier),
					cell->ts);
}

static bool
is_plain(WcBytes value)
{
	(void) *(const volatile uint8_t *) &value.data[value.len + WC_PLAIN_SLACK - 1];
	for (size_t i = 0; i < value.len; i++)
		if (value.data[i] == 0 || value.data[i] > 127)
			return false;
	return true;
}

static const char *
compare_details(const Answer *answer, const Item *item, const WcScanCell *cell)
{
	if (cell->starts_row != (item->row != answer->last_row))
		return "starts_row is wrong";
	if (cell->kind != WC_SCAN_WITNESS && cell->tag != item->cell.tag)
		return "the tag is wrong";
	if (cell->kind != WC_SCAN_VERSION)
		return NULL;
	if (cell->value_is_plain && !is_plain(cell->value))
		return "the value is not plain";
	if (answer->spec->number_versions && cell->version != item->cell.version)
		return "the version number is wrong";
	return wc_bytes_equal(cell->value, item->cell.value) ? NULL : "the value is wrong";
}

/* Spans may come anywhere in their column, and more than once. */
static void
check_span(Answer *answer, const WcScanCell *cell)
{
	const Item *bounds = NULL;

	for (size_t i = 0; i < answer->spans.count; i++)
	{
		Item *item = &answer->spans.items[i];

		if (item->cell.family != cell->family || item->cell.tag != cell->tag ||
			!wc_bytes_equal(item->cell.row, cell->row) ||
			!wc_bytes_equal(item->cell.qualifier, cell->qualifier))
			continue;
		if (bounds == NULL)
			bounds = item;
		if (cell->ts <= item->cell.ts && item->cell.ts <= cell->lost_high)
			item->need = NEED_NEVER;
	}
	check(bounds != NULL && cell->ts >= bounds->cell.ts && cell->lost_high <= bounds->max_ts,
		  "a span of lost versions is too wide");
	check(cell->starts_row == (bounds->row != answer->last_row), "starts_row is wrong");
	answer->last_row = bounds->row;
}

static void
check_spans_came(const Answer *answer)
{
	for (size_t i = 0; i < answer->spans.count; i++)
		if (answer->spans.items[i].need == NEED_ALWAYS)
		{
			describe(answer, "wanted", &answer->spans.items[i].cell);
			fail();
		}
}

void
answer_check(Answer *answer, const WcScanCell *cell)
{
	const char *problem = cell ? "a cell is one too many" : NULL;

	if (cell == NULL)
		check_spans_came(answer);
	else if (cell->kind == WC_SCAN_LOST && answer->spec->exhaustive)
	{
		check_span(answer, cell);
		return;
	}
	while (answer->next < answer->items.count)
	{
		const Item *item = &answer->items.items[answer->next++];

		if (matches(item, cell))
		{
			problem = compare_details(answer, item, cell);
			answer->last_row = item->row;
			break;
		}
		if (can_pass(answer, item, cell))
			continue;
		if (item->need == NEED_ROW)
			print_error("wanted row %d\n", item->row);
		else
			describe(answer, "wanted", &item->cell);
		problem = "the scan differs from the model";
		break;
	}
	if (problem != NULL)
		describe(answer, "got", cell);
	check(problem == NULL, "%s", problem);
}

void
answer_skip_row(Answer *answer)
{
	while (answer->next < answer->items.count &&
		   answer->items.items[answer->next].row == answer->last_row)
		answer->next++;
	for (size_t i = 0; i < answer->spans.count; i++)
		if (answer->spans.items[i].row == answer->last_row)
			answer->spans.items[i].need = NEED_NEVER;
}
