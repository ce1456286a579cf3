/*
 * Defaults that are put into the parse tree, so that constraints and generated columns of the same
 * statement see them.
 */
#include "postgres.h"

#include "fdw/statement.h"

#include "catalog/namespace.h"
#include "catalog/pg_collation.h"
#include "commands/extension.h"
#include "commands/tablecmds.h"
#include "foreign/foreign.h"
#include "parser/parse_type.h"
#include "utils/lsyscache.h"

#include "fdw/catalog.h"
#include "fdw/definition.h"

static bool
is_in_key(List *options, const char *column, bool first)
{
	DefElem *key = wc_option_find(options, "key");
	ListCell *item;

	if (key == NULL)
		return first;
	foreach (item, wc_parse_key(key))
		if (strcmp(((WcKeyName *) lfirst(item))->name, column) == 0)
			return true;
	return false;
}

static bool
is_family_or_qualifier(List *options, const char *column, List *column_options)
{
	DefElem *layout = wc_option_find(options, "layout");
	DefElem *field = wc_option_find(column_options, "field");

	if (layout == NULL || wc_parse_layout(layout) != WC_LAYOUT_CELLS)
		return false;

	WcRole role = field != NULL ? wc_parse_field(field) : wc_field_role(column);

	return role == WC_ROLE_FAMILY || role == WC_ROLE_QUALIFIER;
}

/* Leaves alone a collation that the column or its domain names. */
static void
collate_c(ColumnDef *column)
{
	if (column->typeName == NULL || column->collClause != NULL)
		return;

	Oid type = LookupTypeNameOid(NULL, column->typeName, true);

	if (!OidIsValid(type) || get_typcollation(type) != DEFAULT_COLLATION_OID)
		return;
	column->collClause = makeNode(CollateClause);
	column->collClause->collname = list_make2(makeString("pg_catalog"), makeString("C"));
	column->collClause->location = -1;
}

static bool
is_inherited(const CreateStmt *create, const char *column)
{
	ListCell *item;

	foreach (item, create->inhRelations)
		if (get_attnum(RangeVarGetRelid(lfirst(item), NoLock, true), column) != InvalidAttrNumber)
			return true;
	return false;
}

static bool
is_new_widecol_table(const CreateForeignTableStmt *create)
{
	Oid server = get_foreign_server_oid(create->servername, true);

	return OidIsValid(server) && wc_server_is_widecol(server) &&
		   wc_option_find(create->options, "resolved") == NULL;
}

static void
prepare_create(CreateForeignTableStmt *create)
{
	bool first = create->base.inhRelations == NIL;
	ListCell *item;

	foreach (item, create->base.tableElts)
	{
		ColumnDef *column = lfirst(item);

		if (IsA(column, ColumnDef) && !is_inherited(&create->base, column->colname) &&
			(is_in_key(create->options, column->colname, first) ||
			 is_family_or_qualifier(create->options, column->colname, column->fdwoptions)))
			collate_c(column);
		first &= IsA(column, Constraint);
	}
}

/* ALTER COLUMN TYPE without COLLATE would go back to the database's collation. */
static void
prepare_retype(const WcDefinition *definition, AlterTableCmd *command)
{
	AttrNumber attnum = get_attnum(definition->relid, command->name);

	if (attnum > 0 && wc_definition_column(definition, attnum)->attinhcount == 0 &&
		(wc_key_columns_contain(wc_definition_key(definition), attnum) ||
		 is_family_or_qualifier(definition->options, command->name,
								definition->column_options[attnum - 1])))
		collate_c(castNode(ColumnDef, command->def));
}

/* Every table has families, so SET works whether or not they were ever declared. */
static void
prepare_options(const WcDefinition *definition, AlterTableCmd *command)
{
	DefElem *families = wc_option_find(castNode(List, command->def), "families");

	if (families != NULL && families->defaction == DEFELEM_SET &&
		wc_option_find(definition->options, "families") == NULL)
		families->defaction = DEFELEM_ADD;
}

static void
prepare_alter(AlterTableStmt *alter)
{
	/* This is the lock, and the check of ownership, that the statement itself begins with. */
	Oid relid = AlterTableLookupRelation(alter, AlterTableGetLockLevel(alter->cmds));
	ListCell *item;

	if (!wc_table_is_widecol(relid))
		return;

	const WcDefinition *definition = wc_definition_load(relid);

	foreach (item, alter->cmds)
	{
		AlterTableCmd *command = lfirst(item);

		if (command->subtype == AT_AlterColumnType)
			prepare_retype(definition, command);
		else if (command->subtype == AT_GenericOptions)
			prepare_options(definition, command);
	}
}

/* Looks no name up for a statement that could not need a change. */
static bool
is_widecol_alter(const AlterTableStmt *alter)
{
	ListCell *item;

	foreach (item, alter->cmds)
	{
		AlterTableType type = lfirst_node(AlterTableCmd, item)->subtype;

		if (type == AT_AlterColumnType || type == AT_GenericOptions)
			return wc_table_is_widecol(RangeVarGetRelid(alter->relation, NoLock, true));
	}
	return false;
}

static void
refuse_if(bool ours, const char *change)
{
	if (ours && !creating_extension && OidIsValid(wc_catalog_relid()))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("cannot %s", change),
			errdetail("Extension widecol_fdw needs it as it is to find the data of its tables."));
}

static void
protect_names(const RenameStmt *rename)
{
	if (rename->renameType == OBJECT_FDW)
		refuse_if(strcmp(strVal(rename->object), WC_WRAPPER_NAME) == 0,
				  "rename foreign-data wrapper " WC_WRAPPER_NAME);
	else if (rename->renameType == OBJECT_SCHEMA)
		refuse_if(strcmp(rename->subname, WC_SCHEMA_NAME) == 0, "rename schema " WC_SCHEMA_NAME);
}

static void
protect_functions(const AlterFdwStmt *alter)
{
	refuse_if(strcmp(alter->fdwname, WC_WRAPPER_NAME) == 0 && alter->func_options != NIL,
			  "change the handler or validator of " WC_WRAPPER_NAME);
}

PlannedStmt *
wc_statement_prepare(PlannedStmt *statement)
{
	Node *tree = statement->utilityStmt;

	if (IsA(tree, RenameStmt))
		protect_names((RenameStmt *) tree);
	else if (IsA(tree, AlterFdwStmt))
		protect_functions((AlterFdwStmt *) tree);
	else if (IsA(tree, CreateForeignTableStmt) &&
			 is_new_widecol_table((CreateForeignTableStmt *) tree))
	{
		statement = copyObjectImpl(statement);
		prepare_create((CreateForeignTableStmt *) statement->utilityStmt);
	}
	else if (IsA(tree, AlterTableStmt) && is_widecol_alter((AlterTableStmt *) tree))
	{
		statement = copyObjectImpl(statement);
		prepare_alter((AlterTableStmt *) statement->utilityStmt);
	}
	return statement;
}
