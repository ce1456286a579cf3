/*
 * Refuses an ALTER that would lose stored cells or misread them. Whether there are any is judged as
 * of the latest commit, under the statement's exclusive lock.
 */
#ifndef WC_FDW_ALTER_H
#define WC_FDW_ALTER_H

#include "fdw/catalog.h"
#include "fdw/definition.h"

/*
 * Returns whether the key is now another, which only an empty table allows. The row is still that
 * of before the statement.
 */
extern bool wc_alter_check_key(const WcDefinition *before, const WcTable *table,
							   const WcCatalogRow *row);

/* For a family that is being left out. */
extern void wc_alter_check_leaving(const WcTable *table, WcFamilyId id, const char *name);

/* For a family that stays. */
extern void wc_alter_check_family(const WcTable *table, const WcFamily *old,
								  const WcFamily *family);

/* For the types and encodings of the columns that stay. */
extern void wc_alter_check_columns(const WcDefinition *before, const WcDefinition *now,
								   const WcTable *table);

#endif
