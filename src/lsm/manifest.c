/*
 * Each change is encoded and applied by a pair of functions that stand together.
 */
#include "lsm/manifest.h"

typedef enum Change
{
	CHANGE_COUNTERS,
	CHANGE_ADD_LOG,
	CHANGE_REMOVE_LOG,
	CHANGE_ADD_RUN,
	CHANGE_REMOVE_RUN,
	CHANGE_ADD_EVENT,
	CHANGE_DECIDE,
	CHANGE_RETIRE_EVENTS,
	CHANGES
} Change;

const WcFamilyState *
wc_manifest_family(const WcManifest *manifest, WcFamilyId family)
{
	static const WcFamilyState empty;

	return family < manifest->families.count ? &manifest->families.items[family] : &empty;
}

bool
wc_manifest_has_run(const WcManifest *manifest, uint64_t number)
{
	for (size_t family = 0; family < manifest->families.count; family++)
	{
		const WcRuns *runs = &manifest->families.items[family].runs;

		for (size_t i = 0; i < runs->count; i++)
			if (runs->items[i].number == number)
				return true;
	}
	return false;
}

size_t
wc_manifest_depth(const WcManifest *manifest)
{
	size_t depth = 0;

	for (size_t family = 0; family < manifest->families.count; family++)
		depth = WC_MAX(depth, manifest->families.items[family].runs.count);
	return depth;
}

static WcFamilyId
get_family(WcManifest *manifest, WcDecoder *edit)
{
	WcFamilyId family = (WcFamilyId) wc_get_at_most(edit, WC_MAX_FAMILIES - 1);

	while (manifest->families.count <= family)
		wc_vector_push(manifest->arena, &manifest->families, (WcFamilyState){0});
	return family;
}

static WcBytes
get_key(WcManifest *manifest, WcDecoder *edit)
{
	return wc_bytes_copy(manifest->arena, wc_get_string(edit));
}

static void
free_key(WcBytes key)
{
	if (key.data != NULL)
		wc_free((void *) key.data);
}

void
wc_edit_counters(WcBuffer *edit, WcCounters counters)
{
	wc_put_varint(edit, CHANGE_COUNTERS);
	wc_put_varint(edit, counters.next_file);
	wc_put_varint(edit, counters.last_seq);
	wc_put_signed(edit, counters.clock);
}

static void
apply_counters(WcManifest *manifest, WcDecoder *edit)
{
	manifest->counters.next_file = wc_get_varint(edit);
	manifest->counters.last_seq = wc_get_at_most(edit, WC_OWN_SEQ - 1);
	manifest->counters.clock = wc_get_signed(edit);
}

void
wc_edit_add_log(WcBuffer *edit, uint64_t number)
{
	wc_put_varint(edit, CHANGE_ADD_LOG);
	wc_put_varint(edit, number);
}

static void
apply_add_log(WcManifest *manifest, WcDecoder *edit)
{
	wc_vector_push(manifest->arena, &manifest->logs, wc_get_varint(edit));
}

void
wc_edit_remove_log(WcBuffer *edit, uint64_t number)
{
	wc_put_varint(edit, CHANGE_REMOVE_LOG);
	wc_put_varint(edit, number);
}

static void
apply_remove_log(WcManifest *manifest, WcDecoder *edit)
{
	if (manifest->logs.count == 0 || manifest->logs.items[0] != wc_get_varint(edit))
		wc_file_damaged(edit->file, "it removes a log that is not the oldest");
	wc_vector_remove(&manifest->logs, 0);
}

static void
put_info(WcBuffer *edit, const WcSstableInfo *info)
{
	wc_put_varint(edit, info->size);
	wc_put_varint(edit, info->rows);
	wc_put_varint(edit, info->columns);
	wc_put_varint(edit, info->last_writer);
	wc_put_varint(edit, info->summary.cells);
	wc_put_varint(edit, info->summary.deletes);
	wc_put_varint(edit, info->summary.partial_deletes);
	wc_put_varint(edit, info->summary.lost);
	wc_put_signed(edit, info->summary.min_ts);
	wc_put_signed(edit, info->summary.max_ts);
	wc_put_signed(edit, info->summary.first_delete_time);
	wc_put_string(edit, info->first_row);
	wc_put_string(edit, info->last_row);
}

static void
get_info(WcManifest *manifest, WcDecoder *edit, WcSstableInfo *info)
{
	info->size = wc_get_varint(edit);
	info->rows = wc_get_varint(edit);
	info->columns = wc_get_varint(edit);
	info->last_writer = wc_get_varint(edit);
	info->summary.cells = wc_get_varint(edit);
	info->summary.deletes = wc_get_varint(edit);
	info->summary.partial_deletes = wc_get_varint(edit);
	info->summary.lost = wc_get_varint(edit);
	info->summary.min_ts = wc_get_signed(edit);
	info->summary.max_ts = wc_get_signed(edit);
	info->summary.first_delete_time = wc_get_signed(edit);
	info->first_row = get_key(manifest, edit);
	info->last_row = get_key(manifest, edit);
}

void
wc_edit_add_run(WcBuffer *edit, const WcRun *run)
{
	wc_put_varint(edit, CHANGE_ADD_RUN);
	wc_put_varint(edit, run->family);
	wc_put_varint(edit, run->number);
	wc_put_varint(edit, run->min_seq);
	wc_put_varint(edit, run->max_seq);
	wc_put_varint(edit, run->settled_seq);
	wc_put_varint(edit, run->seq_shift);
	wc_put_varint(edit, run->writer);
	put_info(edit, &run->info);
}

static void
apply_add_run(WcManifest *manifest, WcDecoder *edit)
{
	WcRun run = {.family = get_family(manifest, edit)};
	WcRuns *runs = &manifest->families.items[run.family].runs;
	size_t at = runs->count;

	run.number = wc_get_varint(edit);
	run.min_seq = wc_get_varint(edit);
	run.max_seq = wc_get_varint(edit);
	run.settled_seq = wc_get_varint(edit);
	run.seq_shift = wc_get_varint(edit);
	run.writer = wc_get_varint(edit);
	get_info(manifest, edit, &run.info);

	wc_vector_push(manifest->arena, runs, run);
	for (; at > 0 && runs->items[at - 1].min_seq > run.min_seq; at--)
		runs->items[at] = runs->items[at - 1];
	runs->items[at] = run;
}

void
wc_edit_remove_run(WcBuffer *edit, WcFamilyId family, uint64_t number)
{
	wc_put_varint(edit, CHANGE_REMOVE_RUN);
	wc_put_varint(edit, family);
	wc_put_varint(edit, number);
}

static void
remove_run(WcRuns *runs, size_t index)
{
	free_key(runs->items[index].info.first_row);
	free_key(runs->items[index].info.last_row);
	wc_vector_remove(runs, index);
}

static void
apply_remove_run(WcManifest *manifest, WcDecoder *edit)
{
	WcFamilyId family = get_family(manifest, edit);
	WcRuns *runs = &manifest->families.items[family].runs;
	uint64_t number = wc_get_varint(edit);

	for (size_t i = 0; i < runs->count; i++)
		if (runs->items[i].number == number)
		{
			remove_run(runs, i);
			return;
		}
	wc_file_damaged(edit->file, "it removes a file that it does not list");
}

void
wc_edit_add_event(WcBuffer *edit, const WcEvent *event)
{
	wc_put_varint(edit, CHANGE_ADD_EVENT);
	wc_put_varint(edit, event->family);
	wc_put_varint(edit, event->kind);
	wc_put_varint(edit, event->seq);
	wc_put_varint(edit, event->writer);
	wc_put_signed(edit, event->time);
	if (event->kind == WC_EVENT_SETTINGS)
	{
		wc_put_varint(edit, event->settings.versions);
		wc_put_varint(edit, event->settings.min_versions);
		wc_put_signed(edit, event->settings.ttl);
		wc_put_varint(edit, event->settings.compression);
		return;
	}
	wc_put_string(edit, event->rows.start);
	wc_put_varint(edit, event->rows.stop.data != NULL);
	if (event->rows.stop.data != NULL)
		wc_put_string(edit, event->rows.stop);
}

static void
apply_add_event(WcManifest *manifest, WcDecoder *edit)
{
	WcEvent event = {.family = get_family(manifest, edit)};

	event.kind = (WcEventKind) wc_get_at_most(edit, WC_EVENT_DELETE_RANGE);
	event.seq = wc_get_varint(edit);
	event.writer = wc_get_varint(edit);
	event.time = wc_get_signed(edit);
	if (event.kind == WC_EVENT_SETTINGS)
	{
		event.settings.versions = wc_get_varint(edit);
		event.settings.min_versions = wc_get_varint(edit);
		event.settings.ttl = wc_get_signed(edit);
		event.settings.compression = (WcCompression) wc_get_at_most(edit, WC_COMPRESSION_ZSTD);
	}
	else
	{
		event.rows.start = get_key(manifest, edit);
		if (wc_get_at_most(edit, 1))
			event.rows.stop = get_key(manifest, edit);
	}
	wc_vector_push(manifest->arena, &manifest->families.items[event.family].events, event);
}

/* A sequence number of 0 marks the events to remove, so that many go in one pass. */
static void
sweep_events(WcEvents *events)
{
	size_t kept = 0;

	for (size_t i = 0; i < events->count; i++)
	{
		if (events->items[i].seq != 0)
			events->items[kept++] = events->items[i];
		else
		{
			free_key(events->items[i].rows.start);
			free_key(events->items[i].rows.stop);
		}
	}
	events->count = kept;
}

void
wc_edit_decide(WcBuffer *edit, uint64_t xid, bool committed)
{
	wc_put_varint(edit, CHANGE_DECIDE);
	wc_put_varint(edit, xid);
	wc_put_varint(edit, committed);
}

static void
decide_family(WcFamilyState *state, uint64_t xid, bool committed)
{
	for (size_t i = state->runs.count; i-- > 0;)
	{
		if (state->runs.items[i].writer != (xid | WC_WRITER_UNDECIDED))
			continue;
		if (committed)
			state->runs.items[i].writer = xid;
		else
			remove_run(&state->runs, i);
	}
	for (size_t i = 0; i < state->events.count; i++)
	{
		if (state->events.items[i].writer != (xid | WC_WRITER_UNDECIDED))
			continue;
		if (committed)
			state->events.items[i].writer = xid;
		else
			state->events.items[i].seq = 0;
	}
	sweep_events(&state->events);
}

static void
apply_decide(WcManifest *manifest, WcDecoder *edit)
{
	uint64_t xid = wc_get_varint(edit);
	bool committed = wc_get_at_most(edit, 1);

	for (size_t family = 0; family < manifest->families.count; family++)
		decide_family(&manifest->families.items[family], xid, committed);
}

void
wc_edit_retire_events(WcBuffer *edit, WcFamilyId family, uint64_t seq)
{
	wc_put_varint(edit, CHANGE_RETIRE_EVENTS);
	wc_put_varint(edit, family);
	wc_put_varint(edit, seq);
}

static void
apply_retire_events(WcManifest *manifest, WcDecoder *edit)
{
	WcFamilyId family = get_family(manifest, edit);
	WcEvents *events = &manifest->families.items[family].events;
	uint64_t seq = wc_get_varint(edit);
	bool have_settings = false;

	for (size_t i = events->count; i-- > 0;)
	{
		if (events->items[i].seq > seq)
			continue;
		if (events->items[i].kind == WC_EVENT_SETTINGS && !have_settings)
			have_settings = true;
		else
			events->items[i].seq = 0;
	}
	sweep_events(events);
}

void
wc_edit_everything(WcBuffer *edit, const WcManifest *manifest)
{
	wc_edit_counters(edit, manifest->counters);
	for (size_t i = 0; i < manifest->logs.count; i++)
		wc_edit_add_log(edit, manifest->logs.items[i]);
	for (size_t family = 0; family < manifest->families.count; family++)
	{
		const WcFamilyState *state = &manifest->families.items[family];

		for (size_t i = 0; i < state->runs.count; i++)
			wc_edit_add_run(edit, &state->runs.items[i]);
		for (size_t i = 0; i < state->events.count; i++)
			wc_edit_add_event(edit, &state->events.items[i]);
	}
}

void
wc_manifest_apply(WcManifest *manifest, WcDecoder *edit)
{
	static void (*const apply[CHANGES])(WcManifest *, WcDecoder *) = {
		[CHANGE_COUNTERS] = apply_counters,     [CHANGE_ADD_LOG] = apply_add_log,
		[CHANGE_REMOVE_LOG] = apply_remove_log, [CHANGE_ADD_RUN] = apply_add_run,
		[CHANGE_REMOVE_RUN] = apply_remove_run, [CHANGE_ADD_EVENT] = apply_add_event,
		[CHANGE_DECIDE] = apply_decide,         [CHANGE_RETIRE_EVENTS] = apply_retire_events,
	};

	while (edit->rest.len > 0)
		apply[wc_get_at_most(edit, CHANGES - 1)](manifest, edit);
}
