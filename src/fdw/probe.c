#include "postgres.h"

#include "utils/snapmgr.h"

#include "fdw/mutator.h"
#include "fdw/probe.h"

WcProbe
wc_probe_begin(const WcTable *table)
{
	return (WcProbe){.table = table, .context = CurrentMemoryContext};
}

void
wc_probe_push_snapshot(Snapshot base, CommandId curcid)
{
	PushCopiedSnapshot(base);
	GetActiveSnapshot()->curcid = curcid;
}

static WcScan *
get_scan(WcProbe *probe, Snapshot snapshot)
{
	if (probe->scan == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(probe->context);

		probe->scan = wc_read_begin(probe->table->storage, snapshot);
		MemoryContextSwitchTo(caller);
	}
	else
		wc_read_set_snapshot(probe->scan, snapshot);
	return probe->scan;
}

static const WcScanCell *
first_cell(WcProbe *probe, const WcScanSpec *spec, WcBytes row)
{
	WcScan *scan = get_scan(probe, GetActiveSnapshot());

	wc_scan_seek(scan, spec, wc_range_point(wc_current_arena(), row));
	return wc_scan_next(scan);
}

WcRowChanges
wc_probe_changes(WcProbe *probe, Snapshot snapshot, WcBytes row)
{
	return wc_read_row_changes(get_scan(probe, snapshot), row);
}

static bool
row_exists(WcProbe *probe, WcBytes row)
{
	const WcTable *table = probe->table;
	WcFamilySelection *families = palloc0(table->nfamilies * sizeof(WcFamilySelection));
	WcScanSpec spec = {.nfamilies = table->nfamilies,
					   .families = families,
					   .min_ts = WC_TS_MIN,
					   .max_ts = WC_TS_END,
					   .max_versions = 1,
					   .every_row = true};

	for (int i = 0; i < table->nfamilies; i++)
		families[i].family = table->families[i].id;
	return first_cell(probe, &spec, row) != NULL;
}

WcVersion
wc_probe_version(WcProbe *probe, WcBytes row, WcColumnName column, int64 min_ts, int64 max_ts,
				 bool want_value)
{
	WcColumnRange range = {.qualifiers = wc_range_point(wc_current_arena(), column.qualifier),
						   .values = want_value};
	WcFamilySelection family = {.family = column.family->id, .ncolumns = 1, .columns = &range};
	WcScanSpec spec = {
		.nfamilies = 1, .families = &family, .min_ts = min_ts, .max_ts = max_ts, .max_versions = 1};
	const WcScanCell *cell = first_cell(probe, &spec, row);

	if (cell == NULL)
		return (WcVersion){.ts = WC_TS_MIN, .value = WC_EMPTY};
	return (WcVersion){true, cell->ts, wc_bytes_copy(wc_current_arena(), cell->value)};
}

bool
wc_probe_exists(WcProbe *probe, const WcRowId *id)
{
	if (id->family == NULL)
		return row_exists(probe, id->row);
	return wc_probe_version(probe, id->row, wc_rowid_column(id), id->ts, id->ts + 1, false).found;
}

int64
wc_probe_newest_ts(WcProbe *probe, WcBytes row, WcColumnName column, int64 ts)
{
	/* Versions are rarely dated in the future, so the time range usually rules out every file. */
	return wc_mutator_ts_after(ts, wc_probe_version(probe, row, column, ts, WC_TS_END, false).ts);
}
