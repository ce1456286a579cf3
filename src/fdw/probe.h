/*
 * The small reads that a write makes of a row that it has locked.
 *
 * Each reads under the active snapshot, unless it is given one, and leaves garbage in the current
 * memory context.
 */
#ifndef WC_FDW_PROBE_H
#define WC_FDW_PROBE_H

#include "fdw/rowid.h"
#include "server/read.h"

typedef struct WcProbe
{
	const WcTable *table;

	/* private */
	MemoryContext context;
	WcScan *scan; /* made on first use */
} WcProbe;

typedef struct WcVersion
{
	bool found;
	int64 ts;
	WcBytes value;
} WcVersion;

/* The probe lives as long as the current memory context. */
extern WcProbe wc_probe_begin(const WcTable *table);

/*
 * Pushes a snapshot that sees other transactions as base does, and this one's commands before
 * curcid. The caller pops it.
 */
extern void wc_probe_push_snapshot(Snapshot base, CommandId curcid);

extern WcRowChanges wc_probe_changes(WcProbe *probe, Snapshot snapshot, WcBytes row);

/* Whether the SQL row is there: in layout rows any cell or marker, in layout cells the version. */
extern bool wc_probe_exists(WcProbe *probe, const WcRowId *id);

/* A column's newest live version in [min_ts, max_ts). Its value is read only if wanted. */
extern WcVersion wc_probe_version(WcProbe *probe, WcBytes row, WcColumnName column, int64 min_ts,
								  int64 max_ts, bool want_value);

/* ts, or a later one if that is needed to become the column's newest version. */
extern int64 wc_probe_newest_ts(WcProbe *probe, WcBytes row, WcColumnName column, int64 ts);

#endif
