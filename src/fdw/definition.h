/*
 * A foreign table as PostgreSQL's catalogs define it: its columns, its options and theirs.
 *
 * pg_dump creates a foreign table without its column options, adds those one statement at a time,
 * and leaves out default collations. So the wrapper keeps the table option "resolved", which goes
 * into the dump. Its presence says that collations are already as they should be. It lists the
 * families that were derived from columns, which also keeps them when the columns go. And it counts
 * the columns that have options: while fewer do, the table is being restored, and its columns are
 * checked only if it is used.
 */
#ifndef WC_FDW_DEFINITION_H
#define WC_FDW_DEFINITION_H

#include "fdw/option.h"

#define WC_WRAPPER_NAME "widecol_fdw"

typedef struct WcDefinition
{
	Oid relid;
	const char *name;
	Oid role; /* that owns it */
	TupleDesc desc;
	List *options;
	List **column_options; /* indexed by attnum - 1 */
} WcDefinition;

extern bool wc_server_is_widecol(Oid server);

/* A copy in the current memory context. The caller holds a lock. Checks nothing. */
extern WcDefinition *wc_definition_load(Oid relid);

/* Each changes the copy and the catalog, visibly at once. A NULL value removes the option. */
extern void wc_definition_set_option(WcDefinition *definition, const char *name, const char *value);
extern void wc_definition_set_column_option(WcDefinition *definition, AttrNumber attnum,
											const char *name, const char *value);

extern WcLayout wc_definition_layout(const WcDefinition *definition);

/* A list of WcKeyColumn. */
extern List *wc_definition_key(const WcDefinition *definition);
extern bool wc_key_columns_contain(List *key, AttrNumber attnum);

/* The names of the families of a table that owns its storage, beginning with the first family. */
extern List *wc_definition_families(const WcDefinition *definition);

/* The option that says what a column shows: column, family or field. NULL if its name does. */
extern DefElem *wc_definition_role_option(const WcDefinition *definition, AttrNumber attnum);

extern bool wc_definition_is_restoring(const WcDefinition *definition);

/* Brings option "resolved" up to date. The families are NIL for a source table. */
extern void wc_definition_resolve(WcDefinition *definition, List *families);

static inline Form_pg_attribute
wc_definition_column(const WcDefinition *definition, AttrNumber attnum)
{
	return TupleDescAttr(definition->desc, attnum - 1);
}

#endif
