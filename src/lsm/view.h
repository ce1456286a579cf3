/*
 * Picks the sources that a read of one family needs, as the store is now.
 */
#ifndef WC_LSM_VIEW_H
#define WC_LSM_VIEW_H

#include "lsm/snapshot.h"

typedef struct WcView
{
	WcStore *store;
	WcSnapshot *snapshot;
	WcFamilyId family;
	WcRange rows;
	int64_t min_ts; /* only versions in [min_ts, max_ts) will be returned */
	int64_t max_ts;
	bool number_versions; /* so newer versions matter whatever the settings */
	bool only_unseen;     /* wants the writes that the snapshot does not see, and no history */
} WcView;

/*
 * Replaces the sources. If the context has a problem, that is either cleared, because the source
 * has been replaced, or raised as damage. Returns whether any source is the snapshot's batch.
 */
extern bool wc_view_open(const WcView *view, WcSources *sources);

#endif
