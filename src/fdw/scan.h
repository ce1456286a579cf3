/*
 * The executor's side of foreign scans.
 */
#ifndef WC_FDW_SCAN_H
#define WC_FDW_SCAN_H

#include "foreign/fdwapi.h"

#include "fdw/reader.h"

extern void wc_scan_add_callbacks(FdwRoutine *routine);

/* In place of fetching the tuples of a node that has no condition of its own left to test. */
extern WcSummary wc_scan_summarize(ForeignScanState *node);

#endif
