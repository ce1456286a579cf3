/*
 * Expiry is applied before each write that could undo it, and before a read.
 */
#include "model.h"

/* The marker follows the last qualifier in use. */
static int
next_column(const Model *model, int column)
{
	return column + 1 == model->names->nqualifiers ? MARKER : column + 1;
}

static void
empty_column(Column *column)
{
	column->live.count = column->lost.count = 0;
	column->lowest_lost = WC_TS_END;
	column->highest_lost = WC_TS_MIN;
}

static void
empty_row(Model *model, int family, int row)
{
	for (int column = 0; column <= MARKER; column = next_column(model, column))
		empty_column(&model->columns[family][row][column]);
}

void
model_clear(Model *model)
{
	for (int family = 0; family < model->names->nfamilies; family++)
	{
		model->settings[family] = (WcFamilySettings){.versions = WC_ALL_VERSIONS};
		for (int row = 0; row < model->names->nrows; row++)
			empty_row(model, family, row);
	}
}

static void
remove_versions(Versions *versions, int64_t min_ts, int64_t max_ts)
{
	for (size_t i = versions->count; i-- > 0;)
		if (versions->items[i].ts >= min_ts && versions->items[i].ts < max_ts)
			wc_vector_remove(versions, i);
}

static void
insert_version(Model *model, Versions *versions, Version version)
{
	size_t at;

	remove_versions(versions, version.ts, version.ts + 1);
	wc_vector_push(model->arena, versions, version);
	for (at = versions->count - 1; at > 0 && versions->items[at - 1].ts < version.ts; at--)
		versions->items[at] = versions->items[at - 1];
	versions->items[at] = version;
}

static void
push_out(Model *model, Column *column, const WcFamilySettings *settings)
{
	while (column->live.count > settings->versions)
	{
		Version oldest = column->live.items[--column->live.count];

		insert_version(model, &column->lost, oldest);
		column->lowest_lost = WC_MIN(column->lowest_lost, oldest.ts);
		column->highest_lost = WC_MAX(column->highest_lost, oldest.ts);
	}
}

static bool
is_past_ttl(const Versions *versions, const WcFamilySettings *settings, int64_t time)
{
	return settings->ttl != WC_NO_TTL && wc_vector_last(versions)->ts < time - settings->ttl;
}

static void
expire(Column *column, const WcFamilySettings *settings, int64_t time)
{
	while (column->live.count > settings->min_versions &&
		   is_past_ttl(&column->live, settings, time))
		column->live.count--;
	while (column->lost.count > 0 && is_past_ttl(&column->lost, settings, time))
		column->lost.count--;
}

static void
put(Model *model, const Write *write)
{
	Column *column = &model->columns[write->family][write->row][write->column];

	remove_versions(&column->lost, write->ts, write->ts + 1);
	insert_version(model, &column->live, (Version){write->ts, write->value});
	push_out(model, column, &model->settings[write->family]);
}

static void
delete_versions(Model *model, const Write *write)
{
	for (int number = 0; number <= MARKER; number = next_column(model, number))
	{
		Column *column = &model->columns[write->family][write->row][number];

		if (write->column != ALL_COLUMNS && write->column != number)
			continue;
		expire(column, &model->settings[write->family], write->time);
		remove_versions(&column->live, write->ts, write->end_ts);
		remove_versions(&column->lost, write->ts, write->end_ts);
		if (write->ts == WC_TS_MIN && write->end_ts == WC_TS_END)
			empty_column(column);
	}
}

static void
change_settings(Model *model, int family, WcFamilySettings settings, int64_t time)
{
	for (int row = 0; row < model->names->nrows; row++)
		for (int column = 0; column <= MARKER; column = next_column(model, column))
		{
			expire(&model->columns[family][row][column], &model->settings[family], time);
			push_out(model, &model->columns[family][row][column], &settings);
		}
	model->settings[family] = settings;
}

void
model_apply(Model *model, const Write *write)
{
	switch (write->kind)
	{
		case WRITE_PUT:
			put(model, write);
			break;
		case WRITE_DELETE:
			delete_versions(model, write);
			break;
		case WRITE_DELETE_RANGE:
			for (int row = 0; row < model->names->nrows; row++)
				if (write_touches_row(model->names, write, row))
					empty_row(model, write->family, row);
			break;
		case WRITE_SETTINGS:
			change_settings(model, write->family, write->settings, write->time);
			break;
	}
}

void
model_expire(Model *model, int64_t time)
{
	for (int family = 0; family < model->names->nfamilies; family++)
		change_settings(model, family, model->settings[family], time);
}

bool
write_touches_row(const Names *names, const Write *write, int row)
{
	if (write->kind == WRITE_DELETE_RANGE)
		return wc_range_contains(write->rows, names->rows[row]);
	return write->kind != WRITE_SETTINGS && write->row == row;
}
