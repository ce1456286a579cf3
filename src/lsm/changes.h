/*
 * Finds the writes to a row that a snapshot does not see, so that a write based on what it read
 * can tell whether that is still current.
 */
#ifndef WC_LSM_CHANGES_H
#define WC_LSM_CHANGES_H

#include "lsm/scan.h"
#include "lsm/snapshot.h"

/* The sources are scratch. */
extern WcRowChanges wc_changes_in_row(WcStore *store, WcSnapshot *snapshot, WcSources *sources,
									  WcBytes row);

#endif
