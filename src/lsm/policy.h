/*
 * Which runs of a family to merge next. Compaction is tiered: runs of like size merge, so that each
 * entry is rewritten a logarithmic number of times.
 */
#ifndef WC_LSM_POLICY_H
#define WC_LSM_POLICY_H

#include "lsm/manifest.h"

/* Above the first, runs merge whatever their sizes. At the second, writers wait. */
#define WC_TARGET_RUNS 8
#define WC_STALL_RUNS 24

typedef struct WcPolicyInput
{
	const WcRun *runs; /* those that may be merged now, oldest first */
	size_t nruns;
	const WcEvents *events;
	int64_t now;

	/* The rest matters only if the first run is the family's oldest. */
	bool has_oldest;
	uint64_t settled_seq; /* merging all runs would resolve the writes up to here */
	int64_t cutoff;       /* and would drop the timestamps below this */
} WcPolicyInput;

/* Adjacent runs; none if count is 0. */
typedef struct WcChoice
{
	size_t first;
	size_t count;
} WcChoice;

/* A pure function. Acting on its choices again and again ends with none. */
extern WcChoice wc_policy_choose(const WcPolicyInput *input);

#endif
