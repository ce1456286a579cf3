/*
 * Keeps storage in step with DDL, and refuses DDL that would leave a table without a sound mapping.
 */
#ifndef WC_FDW_DDL_H
#define WC_FDW_DDL_H

#include "nodes/parsenodes.h"

/* Installs the hooks. */
extern void wc_ddl_init(void);

/* The wrapper's ExecForeignTruncate. */
extern void wc_ddl_truncate(List *relations, DropBehavior behavior, bool restart_sequences);

/*
 * Removes a family, its cells and its options. Refuses a source table, the last family, and one
 * that a column maps. Takes AccessExclusiveLock; the caller has checked ownership.
 */
extern void wc_ddl_drop_family(Oid relid, const char *name);

#endif
