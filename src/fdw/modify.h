/*
 * INSERT, COPY, UPDATE, DELETE and row locks on foreign tables.
 */
#ifndef WC_FDW_MODIFY_H
#define WC_FDW_MODIFY_H

#include "foreign/fdwapi.h"

extern void wc_modify_add_callbacks(FdwRoutine *routine);

#endif
