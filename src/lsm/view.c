/*
 * Older versions never affect newer ones, so what lies below the time range can always be left out.
 * What lies above it can be left out only if nothing depends on how many newer versions there are.
 */
#include "lsm/view.h"

typedef struct Picker
{
	const WcView *view;
	WcSources *sources;
	int64_t max_ts; /* of the entries that matter */
	bool is_point;
	uint64_t hash;
} Picker;

static void
settle_problem(WcStore *store, WcReadContext *context)
{
	const WcFileId *file = &context->problem_file;

	if (context->problem == NULL)
		return;
	if (file->kind == WC_FILE_TEMPORARY ||
		(file->kind == WC_FILE_SSTABLE && wc_manifest_has_run(&store->manifest, file->number)))
		wc_file_damaged(file, context->problem);
	context->problem = NULL;
}

static void
add_events(const WcView *view, WcHistory *history, const WcEvents *events)
{
	for (size_t i = 0; i < events->count; i++)
	{
		const WcEvent *event = &events->items[i];

		if (event->family == view->family &&
			wc_snapshot_sees(view->snapshot, event->writer, event->seq))
			wc_history_add(history, event, view->rows);
	}
}

static void
build_history(const WcView *view, const WcFamilyState *state, WcHistory *history)
{
	const WcStore *store = view->store;
	const WcBatch *batch = view->snapshot->batch;
	uint64_t min_seq = batch != NULL && batch->first_seq != 0 ? batch->first_seq : WC_OWN_SEQ;

	add_events(view, history, &state->events);
	if (batch != NULL)
		add_events(view, history, &batch->events);
	if (store->memtables.count > 0)
		min_seq = store->memtables.items[0].first_seq;
	if (state->runs.count > 0)
		min_seq = WC_MIN(min_seq, state->runs.items[0].min_seq);
	wc_history_finish(history, min_seq, view->snapshot->time);
}

static bool
in_time_range(const Picker *picker, const WcCellSummary *summary)
{
	return summary->max_ts >= picker->view->min_ts && summary->min_ts < picker->max_ts;
}

static void
pick_file(const Picker *picker, WcSstableSource source, const WcSstableInfo *info)
{
	const WcView *view = picker->view;
	WcReadContext *context = picker->sources->context;

	if (!in_time_range(picker, &info->summary) ||
		wc_bytes_compare(info->last_row, view->rows.start) < 0 ||
		!wc_before_stop(info->first_row, view->rows.stop) ||
		(picker->is_point &&
		 !wc_sstable_may_contain(context, &source.ref, view->rows.start, picker->hash)))
	{
		context->stats.files_skipped++;
		return;
	}
	source.min_ts = view->min_ts;
	source.max_ts = picker->max_ts;
	wc_sources_add_file(picker->sources, &source, &info->summary);
}

static void
pick_published(const Picker *picker, const WcFamilyState *state)
{
	const WcView *view = picker->view;
	WcStore *store = view->store;

	for (size_t i = 0; i < state->runs.count; i++)
	{
		const WcRun *run = &state->runs.items[i];

		if (!view->only_unseen || wc_run_last_writer(run) >= view->snapshot->xmin)
			pick_file(picker, wc_store_run_source(store, run), &run->info);
	}
	for (size_t i = 0; i < store->memtables.count; i++)
	{
		const WcMemtableRef *ref = &store->memtables.items[i];
		WcMemorySource source = {&ref->memtable->list, view->family,  view->rows.stop,
								 store->slot,          ref->memtable, ref->id,
								 picker->is_point,     picker->hash};

		if (wc_tally_has_family(&ref->tally, view->family) &&
			in_time_range(picker, &ref->tally.summary))
			wc_sources_add_list(picker->sources, &source, &ref->tally.summary);
	}
}

/* A command that reads what it writes to never has to sort its own output. */
static void
pick_own(const Picker *picker, WcBatch *batch)
{
	const WcView *view = picker->view;
	uint32_t command = view->only_unseen ? UINT32_MAX : view->snapshot->command;

	for (size_t i = 0; i < batch->spills.count; i++)
	{
		const WcSpill *spill = &batch->spills.items[i];

		if (spill->run.family == view->family && spill->first_command < command)
			pick_file(picker, wc_spill_source(spill), &spill->run.info);
	}
	if (batch->first_command < command && wc_tally_has_family(&batch->tally, view->family) &&
		in_time_range(picker, &batch->tally.summary))
	{
		WcMemorySource source = {wc_batch_list(batch), view->family, view->rows.stop, .slot = NULL};

		wc_sources_add_list(picker->sources, &source, &batch->tally.summary);
	}
}

bool
wc_view_open(const WcView *view, WcSources *sources)
{
	Picker picker = {view, sources, WC_TS_END, .is_point = wc_range_is_point(view->rows)};
	const WcFamilyState *state;
	size_t published;

	wc_store_refresh(view->store);
	settle_problem(view->store, sources->context);
	state = wc_manifest_family(&view->store->manifest, view->family);

	wc_sources_clear(sources);
	if (!view->only_unseen)
		build_history(view, state, &sources->history);
	if (!view->number_versions && !wc_history_counts_versions(&sources->history))
		picker.max_ts = view->max_ts;
	if (picker.is_point)
		picker.hash = wc_hash(view->rows.start);

	pick_published(&picker, state);
	published = sources->merge.sources.count;
	if (view->snapshot->batch != NULL)
		pick_own(&picker, view->snapshot->batch);

	if (sources->summary.min_ts >= view->max_ts)
		wc_merge_clear(&sources->merge);
	return sources->merge.sources.count > published;
}
