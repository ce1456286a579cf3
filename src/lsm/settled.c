/*
 * Works out what a rewrite may take for granted.
 */
#include "lsm/settled.h"

/*
 * Deleting a newer version can make an old one, if it has not expired yet, one of the min_versions
 * that never do. So a rewrite must not expire anything later than a delete that it leaves out.
 */
static int64_t
first_later_delete(const WcStore *store, const WcFamilyState *state, uint64_t seq)
{
	int64_t time = INT64_MAX;

	for (size_t i = 0; i < state->runs.count; i++)
		if (state->runs.items[i].max_seq > seq)
			time = WC_MIN(time, state->runs.items[i].info.summary.first_delete_time);
	for (size_t i = 0; i < store->memtables.count; i++)
		time = WC_MIN(time, store->memtables.items[i].tally.summary.first_delete_time);
	return time;
}

WcSettled
wc_settled_at(const WcStore *store, WcFamilyId family, WcHorizon horizon, uint64_t seq)
{
	const WcFamilyState *state = wc_manifest_family(&store->manifest, family);
	WcSettled settled = {seq, WC_DEFAULT_SETTINGS, 0, horizon.time};

	for (size_t i = 0; i < state->events.count; i++)
	{
		const WcEvent *event = &state->events.items[i];

		if (event->writer >= horizon.xid)
			settled.seq = WC_MIN(settled.seq, event->seq - 1);
		else if (event->seq <= settled.seq)
			settled.writer = WC_MAX(settled.writer, event->writer);
		if (event->kind != WC_EVENT_SETTINGS)
			continue;
		if (event->seq <= settled.seq)
			settled.settings = event->settings;
		else
			settled.time = WC_MIN(settled.time, event->time);
	}
	if (settled.settings.min_versions > 0)
	{
		int64_t time = first_later_delete(store, state, settled.seq);

		settled.time = WC_MIN(settled.time, time);
	}
	return settled;
}

WcRewrite
wc_settled_rewrite(const WcStore *store, WcFamilyId family, WcHorizon horizon, WcSettled settled,
				   WcSources *sources, uint64_t min_seq)
{
	const WcFamilyState *state = wc_manifest_family(&store->manifest, family);

	for (size_t i = 0; i < state->events.count && state->events.items[i].seq <= settled.seq; i++)
		wc_history_add(&sources->history, &state->events.items[i], WC_EVERYTHING);
	wc_history_finish(&sources->history, min_seq, settled.time);

	return (WcRewrite){
		.sources = sources,
		.family = family,
		.compression = wc_events_settings(&state->events, family, WC_DEFAULT_SETTINGS).compression,
		.min_seq = min_seq,
		.settled_seq = settled.seq,
		.settled_writer = horizon.xid,
		.is_oldest = state->runs.count == 0 || state->runs.items[0].min_seq >= min_seq,
	};
}
