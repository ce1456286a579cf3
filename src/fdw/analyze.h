/*
 * ANALYZE.
 */
#ifndef WC_FDW_ANALYZE_H
#define WC_FDW_ANALYZE_H

#include "foreign/fdwapi.h"

extern void wc_analyze_add_callbacks(FdwRoutine *routine);

#endif
