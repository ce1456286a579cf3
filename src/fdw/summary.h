/*
 * Computes count(*), min(ts) and max(ts) of one table inside its scan, which then builds no tuples.
 */
#ifndef WC_FDW_SUMMARY_H
#define WC_FDW_SUMMARY_H

#include "foreign/fdwapi.h"

extern void wc_summary_init(void);
extern void wc_summary_add_callbacks(FdwRoutine *routine);

#endif
