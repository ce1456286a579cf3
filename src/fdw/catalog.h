/*
 * The table widecol.storage, which says where each widecol table's data is.
 *
 * It is read and written as a system catalog is: without SQL, rights or triggers, and as of the
 * latest commit, whatever the transaction's snapshot. A row is changed only under
 * AccessExclusiveLock on its table.
 */
#ifndef WC_FDW_CATALOG_H
#define WC_FDW_CATALOG_H

#include "nodes/pg_list.h"
#include "utils/snapshot.h"

#include "base/family.h"

#define WC_SCHEMA_NAME "widecol"

typedef struct WcCatalogRow
{
	Oid relid;
	Oid owner; /* relid, unless it is a source table, which has none of the fields below */
	uint64 storage_id;
	const char *key;                       /* wc_key_signature() of what is stored */
	int nids;                              /* family ids that have been used */
	const char *families[WC_MAX_FAMILIES]; /* by id; NULL for one that left */
} WcCatalogRow;

/* InvalidOid without the extension, and part of the way through dropping it. */
extern Oid wc_catalog_relid(void);

/* The first gives NULL where the second raises. */
extern WcCatalogRow *wc_catalog_find(Oid relid);
extern WcCatalogRow *wc_catalog_get(Oid relid);

/* The family's id, or -1. */
extern int wc_catalog_family_id(const WcCatalogRow *row, const char *family);

/* The OIDs of the source tables of an owner, each locked against being dropped or altered. */
extern List *wc_catalog_lock_sources(Oid owner);

/* Every row, with only relid, owner and storage_id. Works while the catalog is being dropped. */
extern List *wc_catalog_all(void);

/* The whole rows of the tables that own storage, as a snapshot sees them instead. */
extern List *wc_catalog_owners_at(Snapshot snapshot);

/* Inserts or replaces, visibly at once. */
extern void wc_catalog_store(const WcCatalogRow *row);
extern void wc_catalog_remove(Oid relid);

#endif
