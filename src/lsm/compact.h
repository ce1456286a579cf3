/*
 * Merges adjacent runs of a family into one.
 *
 * Only runs that are adjacent in age are ever merged, since the version rules depend on the order
 * of writing. Several compactions may work on one family: each takes runs newer than the others'.
 * These run inside a job.
 */
#ifndef WC_LSM_COMPACT_H
#define WC_LSM_COMPACT_H

#include "lsm/policy.h"
#include "lsm/store.h"

typedef WcChoice (*WcChooser)(const WcPolicyInput *input);

/* Merges what the chooser picks from the runs that are free. False if nothing was merged. */
extern bool wc_compact_chosen(WcStore *store, WcFamilyId family, WcChooser choose);

/* Merges all runs that precede the memtables, after waiting for other compactions. */
extern void wc_compact_all(WcStore *store, WcFamilyId family);

#endif
