/*
 * The part of a table that a read is confined to.
 *
 * Pushed conditions, join parameters and the arguments of the reading functions all become a
 * selection: for each axis of the map, the set of values that may be returned.
 */
#ifndef WC_FDW_SELECTION_H
#define WC_FDW_SELECTION_H

#include "fdw/rangeset.h"
#include "fdw/table.h"

typedef enum WcAxis
{
	WC_AXIS_NONE = -1,
	WC_AXIS_FAMILY,
	WC_AXIS_QUALIFIER,
	WC_AXIS_TS,      /* read as one interval, from the least member to the greatest */
	WC_AXIS_VERSION, /* likewise */
	WC_AXIS_KEY      /* the key's first part; the others follow */
} WcAxis;

/* Both ends are included. */
typedef struct WcInterval
{
	int64 min;
	int64 max;
} WcInterval;

typedef struct WcSelection
{
	const WcKey *key;
	WcRange rows; /* a further bound on whole keys */

	/*
	 * By axis. A key part's set holds what is left of a key from that part on, so one value of any
	 * part but the last is the range of the strings that start with its bytes.
	 */
	WcRangeSet sets[FLEXIBLE_ARRAY_MEMBER];
} WcSelection;

/* Each flag turns one level of the map's order around. */
typedef enum WcOrderFlag
{
	WC_REVERSE_ROWS = 1 << 0,
	WC_REVERSE_FAMILIES = 1 << 1,
	WC_REVERSE_QUALIFIERS = 1 << 2
} WcOrderFlag;

static inline int
wc_axis_count(const WcKey *key)
{
	return WC_AXIS_KEY + key->nparts;
}

/* The axis that a column shows, and the type that its values compare as. */
extern WcAxis wc_axis_of(const WcTable *table, const WcColumn *column);
extern Oid wc_axis_type(const WcColumn *column);

/* Everything. */
extern WcSelection *wc_selection_create(const WcKey *key);
extern void wc_selection_restrict(WcSelection *selection, WcAxis axis, WcRangeSet set);

extern bool wc_selection_has_family(const WcSelection *selection, const WcFamily *family);

/* For WC_AXIS_TS and WC_AXIS_VERSION. */
extern WcRange wc_selection_interval_range(WcInterval interval);
extern void wc_selection_restrict_interval(WcSelection *selection, WcAxis axis,
										   WcInterval interval);
extern WcInterval wc_selection_interval(const WcSelection *selection, WcAxis axis);

#endif
