/*
 * What is done to a utility statement before PostgreSQL runs it.
 */
#ifndef WC_FDW_STATEMENT_H
#define WC_FDW_STATEMENT_H

#include "nodes/plannodes.h"

/*
 * Adds COLLATE "C" where a widecol table gets it by default, and refuses a change to the wrapper
 * that would cut its tables off from their storage. Returns the statement or a changed copy.
 */
extern PlannedStmt *wc_statement_prepare(PlannedStmt *statement);

#endif
