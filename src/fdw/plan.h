/*
 * The planner's side of foreign scans.
 */
#ifndef WC_FDW_PLAN_H
#define WC_FDW_PLAN_H

#include "foreign/fdwapi.h"

/* Installs the hook that tells the planner that a row key is unique. */
extern void wc_plan_init(void);

extern void wc_plan_add_callbacks(FdwRoutine *routine);

#endif
