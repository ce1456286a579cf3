/*
 * The executor's side of foreign scans.
 */
#ifndef WC_FDW_SCAN_H
#define WC_FDW_SCAN_H

#include "foreign/fdwapi.h"

extern void wc_scan_add_callbacks(FdwRoutine *routine);

#endif
