/*
 * Turns what a mapping derived into explicit options.
 */
#include "postgres.h"

#include "fdw/pin.h"

#include "catalog/pg_inherits.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "fdw/catalog.h"

static const char *
column_name(const WcDefinition *definition, AttrNumber attnum)
{
	return NameStr(wc_definition_column(definition, attnum)->attname);
}

static bool
is_renamed(const WcDefinition *before, const WcDefinition *now, AttrNumber attnum)
{
	return strcmp(column_name(before, attnum), column_name(now, attnum)) != 0;
}

static void
write_key(WcDefinition *now, List *key)
{
	List *names = NIL;
	ListCell *item;

	foreach (item, key)
	{
		const WcKeyColumn *column = lfirst(item);
		WcKeyName *name = palloc(sizeof(WcKeyName));

		*name = (WcKeyName){column_name(now, column->attnum), column->descending};
		names = lappend(names, name);
	}
	wc_definition_set_option(now, "key", wc_format_key(names));
}

static void
pin_key(const WcDefinition *before, WcDefinition *now)
{
	List *key = wc_definition_key(before);
	bool renamed = false;
	ListCell *item;

	if (!wc_option_same(before->options, now->options, "key"))
		return;
	foreach (item, key)
	{
		AttrNumber attnum = ((WcKeyColumn *) lfirst(item))->attnum;

		if (wc_definition_column(now, attnum)->attisdropped)
			ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
					errmsg("cannot drop key column \"%s\" of widecol table \"%s\"",
						   column_name(before, attnum), now->name),
					errhint("Copy the data to a new table that has the key you want."));
		renamed |= is_renamed(before, now, attnum);
	}
	if (renamed && wc_option_find(now->options, "key") != NULL)
		write_key(now, key);
}

/*
 * Gives options to the columns whose role came from their name: to those that were renamed, or with
 * family_moves to all that were in the first family.
 */
static void
pin_columns(const WcDefinition *before, WcDefinition *now, const char *first_family,
			bool family_moves)
{
	WcLayout layout = wc_definition_layout(now);
	List *old_key = wc_definition_key(before);
	List *key = wc_definition_key(now);

	if (layout != wc_definition_layout(before))
		return;
	for (AttrNumber attnum = 1; attnum <= (AttrNumber) before->desc->natts; attnum++)
	{
		const char *name = column_name(before, attnum);
		bool renamed = is_renamed(before, now, attnum);

		if (wc_definition_column(now, attnum)->attisdropped ||
			wc_key_columns_contain(old_key, attnum) || wc_key_columns_contain(key, attnum) ||
			wc_definition_role_option(before, attnum) != NULL ||
			wc_definition_role_option(now, attnum) != NULL)
			continue;
		if (layout == WC_LAYOUT_ROWS && (renamed || family_moves))
			wc_definition_set_column_option(now, attnum, "column",
											psprintf("%s:%s", first_family, name));
		else if (renamed && wc_field_role(name) != WC_ROLE_DROPPED)
			wc_definition_set_column_option(now, attnum, "field", name);
	}
}

static void
pin_first_family_of_sources(Oid owner, const char *first_family)
{
	ListCell *item;

	foreach (item, wc_catalog_lock_sources(owner))
	{
		WcDefinition *source = wc_definition_load(lfirst_oid(item));

		pin_columns(source, source, first_family, true);
	}
}

void
wc_pin_mapping(const WcDefinition *before, WcDefinition *now)
{
	Oid owner = wc_catalog_get(now->relid)->owner;

	pin_key(before, now);
	if (owner != now->relid)
	{
		LockRelationOid(owner, AccessShareLock);
		pin_columns(before, now, linitial(wc_definition_families(wc_definition_load(owner))),
					false);
		return;
	}

	List *old_families = wc_definition_families(before);
	const char *first = linitial(old_families);

	/* Dropping the option drops no family. */
	if (wc_option_find(before->options, "families") != NULL &&
		wc_option_find(now->options, "families") == NULL)
		wc_definition_resolve(now, old_families);

	/* A first family that leaves is empty, so its columns may as well move to the next. */
	List *families = wc_definition_families(now);
	bool family_moves =
		strcmp(first, linitial(families)) != 0 && wc_families_contain(families, first);

	pin_columns(before, now, first, family_moves);
	if (family_moves)
		pin_first_family_of_sources(owner, first);
}

/* pg_dump gives an inheritance child, but not a partition, its parents' columns first. */
void
wc_pin_inherited_key(WcDefinition *now)
{
	if (wc_option_find(now->options, "key") == NULL && has_superclass(now->relid) &&
		!get_rel_relispartition(now->relid))
		write_key(now, wc_definition_key(now));
}

void
wc_pin_source(WcDefinition *now, Oid owner)
{
	const char *schema = get_namespace_name_or_temp(get_rel_namespace(owner));

	wc_definition_set_option(now, "source",
							 quote_qualified_identifier(schema, get_rel_name(owner)));
}
