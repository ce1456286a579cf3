/*
 * The reasons to compact, in order: garbage, runs of like size, and too many runs.
 */
#include "lsm/policy.h"

#define TIER_WIDTH 4
#define MAX_EVENTS 32

/* A range delete frees an unknown amount, so it is worth a rewrite only now and then. */
#define RANGE_DELETE_DELAY (INT64_C(3600) * 1000 * 1000)

static bool
deletes_whole_run(const WcPolicyInput *input, const WcEvent *event)
{
	for (size_t i = 0; i < input->nruns && input->runs[i].max_seq < event->seq; i++)
		if (wc_range_contains(event->rows, input->runs[i].info.first_row) &&
			wc_range_contains(event->rows, input->runs[i].info.last_row))
			return true;
	return false;
}

static bool
events_want_applying(const WcPolicyInput *input)
{
	size_t pending = 0;

	for (size_t i = 0; i < input->events->count; i++)
	{
		const WcEvent *event = &input->events->items[i];

		if (event->seq <= input->runs[0].min_seq || event->seq > input->settled_seq)
			continue;
		if (++pending >= MAX_EVENTS)
			return true;
		if (event->kind == WC_EVENT_DELETE_RANGE &&
			(event->time < input->now - RANGE_DELETE_DELAY || deletes_whole_run(input, event)))
			return true;
	}
	return false;
}

/* Only a merge that includes the oldest run can drop deletes and what they cover. */
static bool
worth_merging_all(const WcPolicyInput *input)
{
	const WcSstableInfo *oldest = &input->runs[0].info;
	uint64_t newer_bytes = 0;
	uint64_t deletes = 0;
	uint64_t rows = 0;

	for (size_t i = 0; i < input->nruns; i++)
	{
		const WcRun *run = &input->runs[i];

		newer_bytes += i > 0 ? run->info.size : 0;
		rows += run->info.rows;
		if (run->max_seq <= input->settled_seq)
			deletes += run->info.summary.deletes;
	}

	/* If the newer runs only overwrite the oldest, the files stay under twice the live data. */
	if (newer_bytes > oldest->size - oldest->size / 4)
		return true;
	if (deletes > rows / 4)
		return true;
	if (input->runs[0].max_seq <= input->settled_seq &&
		oldest->summary.min_ts / 2 + oldest->summary.max_ts / 2 + 1 < input->cutoff)
		return true;
	return events_want_applying(input);
}

/* The newest stretch in which no run is much larger than the newer ones are on average. */
static WcChoice
choose_tier(const WcPolicyInput *input)
{
	for (size_t end = input->nruns; end >= TIER_WIDTH; end--)
	{
		WcChoice choice = {end - 1, 1};
		uint64_t bytes = input->runs[choice.first].info.size;

		while (choice.first > 0 &&
			   input->runs[choice.first - 1].info.size <= 2 * (bytes / choice.count))
		{
			bytes += input->runs[--choice.first].info.size;
			choice.count++;
		}
		if (choice.count >= TIER_WIDTH)
			return choice;
	}
	return (WcChoice){0, 0};
}

static WcChoice
choose_cheapest(const WcPolicyInput *input, size_t count)
{
	WcChoice choice = {0, count};
	uint64_t least = UINT64_MAX;

	for (size_t first = 0; first + count <= input->nruns; first++)
	{
		uint64_t bytes = 0;

		for (size_t i = first; i < first + count; i++)
			bytes += input->runs[i].info.size;
		if (bytes < least)
		{
			least = bytes;
			choice.first = first;
		}
	}
	return choice;
}

WcChoice
wc_policy_choose(const WcPolicyInput *input)
{
	WcChoice choice;

	if (input->nruns > 0 && input->has_oldest && worth_merging_all(input))
		return (WcChoice){0, input->nruns};
	choice = choose_tier(input);
	if (choice.count == 0 && input->nruns > WC_TARGET_RUNS)
		choice = choose_cheapest(input, input->nruns - WC_TARGET_RUNS + 2);
	return choice;
}
