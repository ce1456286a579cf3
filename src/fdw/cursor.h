/*
 * Streams the cells of the rows that a selection names, seeking past the others.
 */
#ifndef WC_FDW_CURSOR_H
#define WC_FDW_CURSOR_H

#include "fdw/selection.h"
#include "server/read.h"

typedef struct WcCursor
{
	WcScan *scan;
	WcScanSpec spec;           /* the user may change it before wc_cursor_seek() */
	const WcFamily **families; /* by WcScanCell.family */
	uint64 seeks;

	/* private */
	const WcTable *table;
	WcFamilySelection *selected;
	const WcSelection *selection;
	WcRange rows;
	int enumerated; /* leading key parts whose ranges are visited one by one */
	int filtered;   /* the parts from there up to this one are tested on each row */
	int *steps;     /* for each enumerated part, how many of its ranges are behind */
	bool exhausted; /* no range is left to visit */
	bool scanning;  /* the scan is inside range */
	WcRange range;
	int misses;
	StringInfoData prefix; /* the three are for composite keys only */
	StringInfoData start;
	StringInfoData stop;
} WcCursor;

/* Starts with no families, the newest version and all of time. Uses the current memory context. */
extern void wc_cursor_init(WcCursor *cursor, const WcTable *table, Snapshot snapshot);

/* A row's cells come in the order in which the families were added. The ranges are not copied. */
extern void wc_cursor_add_family(WcCursor *cursor, const WcFamily *family,
								 const WcColumnRange *columns, int ncolumns);

/* Adds a family for a set of its qualifiers, unless that is empty. */
extern void wc_cursor_add_qualifiers(WcCursor *cursor, const WcFamily *family,
									 WcRangeSet qualifiers, bool values);

extern void wc_cursor_set_time(WcCursor *cursor, WcInterval ts);

/* Starts on the selected rows within a range. Both must outlive the reading. */
extern void wc_cursor_seek(WcCursor *cursor, const WcSelection *selection, WcRange rows);

/* The rare part of wc_cursor_next(). */
extern const WcScanCell *wc_cursor_advance(WcCursor *cursor, const WcScanCell *cell);

/* NULL at the end, and from then on. */
static inline const WcScanCell *
wc_cursor_next(WcCursor *cursor)
{
	const WcScanCell *cell = cursor->scanning ? wc_scan_next(cursor->scan) : NULL;

	if (likely(cell != NULL) && !(cell->starts_row && cursor->filtered > cursor->enumerated))
		return cell;
	return wc_cursor_advance(cursor, cell);
}

/* Names a cell for an error message. column is the SQL column that shows it, or NULL. */
static inline WcCellRef
wc_cursor_cell_ref(const WcCursor *cursor, const WcScanCell *cell, const char *column)
{
	return (WcCellRef){&cursor->table->key, cell->row, cursor->families[cell->family]->name,
					   cell->qualifier, column};
}

#endif
