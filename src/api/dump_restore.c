/*
 * The trigger that turns a row of widecol.dump back into cells. Anyone may insert such a row, so
 * nothing in it is trusted.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "commands/tablecmds.h"
#include "commands/trigger.h"
#include "common/base64.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "api/dump.h"
#include "api/dump_filter.h"
#include "fdw/catalog.h"
#include "fdw/mutator.h"

/* Lasts for one statement. */
typedef struct Restore
{
	const WcDumpFilter *filter;
	NameData missing_schema; /* of the table last warned about */
	NameData missing_table;
} Restore;

static void
read_row(const TriggerData *trigger, Datum *values)
{
	TupleDesc desc = RelationGetDescr(trigger->tg_relation);
	bool nulls[WC_DUMP_COLUMNS];

	if (desc->natts != WC_DUMP_COLUMNS)
		elog(ERROR, "table " WC_SCHEMA_NAME "." WC_DUMP_TABLE " has been altered");
	heap_deform_tuple(trigger->tg_trigtuple, desc, values, nulls);
	for (int i = 0; i < WC_DUMP_COLUMNS; i++)
		if (nulls[i])
			ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
					errmsg("column \"%s\" of a widecol dump must not be NULL",
						   NameStr(TupleDescAttr(desc, i)->attname)));
}

static void
warn_of_missing(Restore *restore, Name schema, Name table)
{
	if (namestrcmp(&restore->missing_schema, NameStr(*schema)) == 0 &&
		namestrcmp(&restore->missing_table, NameStr(*table)) == 0)
		return;
	restore->missing_schema = *schema;
	restore->missing_table = *table;
	ereport(WARNING, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("skipping the cells of widecol table %s, which does not exist",
				   quote_qualified_identifier(NameStr(*schema), NameStr(*table))));
}

/*
 * NULL if the row is to be skipped. It takes ownership, since no statement that a mere grant allows
 * can write a marker into any family, or declare versions lost.
 */
static const WcTable *
open_table(Restore *restore, Name schema_name, Name name)
{
	Oid schema = get_namespace_oid(NameStr(*schema_name), true);

	if (!wc_dump_filter_passes(restore->filter, schema, get_relname_relid(NameStr(*name), schema)))
		return NULL;

	Oid relid = RangeVarGetRelidExtended(makeRangeVar(NameStr(*schema_name), NameStr(*name), -1),
										 RowExclusiveLock, RVR_MISSING_OK,
										 RangeVarCallbackOwnsRelation, NULL);

	if (OidIsValid(relid))
		return wc_table_open(relid, RowExclusiveLock)->owner;
	warn_of_missing(restore, schema_name, name);
	return NULL;
}

static void
require_same_key(const WcTable *table, const char *dumped)
{
	const char *own = wc_key_signature(&table->key);

	if (strcmp(own, dumped) != 0)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("cannot restore cells with another key into \"%s\"", table->name),
				errdetail("The dump's key is (%s), and the table's is (%s).", dumped, own));
}

/* PostgreSQL converts nothing from or to SQL_ASCII. */
static bool
would_be_converted(const char *encoding)
{
	return strcmp(encoding, GetDatabaseEncodingName()) != 0 &&
		   pg_char_to_encoding(encoding) != PG_SQL_ASCII && GetDatabaseEncoding() != PG_SQL_ASCII;
}

/* Cells are bytes, and nothing says which of them are text. */
static void
require_ascii(const WcTable *table, WcBytes bytes, const char *encoding)
{
	for (size_t i = 0; i < bytes.len; i++)
		if (IS_HIGHBIT_SET(bytes.data[i]))
			ereport(ERROR, errcode(ERRCODE_UNTRANSLATABLE_CHARACTER),
					errmsg("cannot convert the cells of \"%s\" from encoding \"%s\" to \"%s\"",
						   table->name, encoding, GetDatabaseEncodingName()),
					errhint("Restore into a database of the original encoding. From there, COPY "
							"of a table with layout 'cells' converts the text."));
}

static void
require_ascii_entry(const WcTable *table, const WcParcelEntry *entry, bool starts_row,
					const char *encoding)
{
	if (starts_row)
	{
		Datum form = PointerGetDatum(wc_key_to_text(&table->key, entry->key.row));

		require_ascii(table, wc_value_bytes(form), encoding);
	}
	require_ascii(table, entry->key.qualifier, encoding);
	require_ascii(table, entry->value, encoding);
}

static WcBytes
unpack(WcBytes base64)
{
	int room = pg_b64_dec_len((int) base64.len);
	void *packed = palloc(room);
	int len = pg_b64_decode((const char *) base64.data, (int) base64.len, packed, room);

	if (len < 0)
		wc_file_damaged(NULL, "they are not base64");

	WcBytes entries = wc_parcel_unpack(wc_current_arena(), wc_bytes(packed, len));

	pfree(packed);
	return entries;
}

static void
restore_cells(const WcTable *table, const Datum *values)
{
	const WcFamily *family = wc_table_family(table, wc_value_bytes(values[WC_DUMP_FAMILY]));
	const char *encoding = NameStr(*DatumGetName(values[WC_DUMP_ENCODING]));
	bool ascii_only = would_be_converted(encoding);
	WcMutator mutator = wc_mutator_begin(table, GetCurrentCommandId(true));
	WcParcelReader parcel;

	wc_parcel_open(&parcel, wc_current_arena(), unpack(wc_value_bytes(values[WC_DUMP_CELLS])));
	for (const WcParcelEntry *entry; (entry = wc_parcel_next(&parcel)) != NULL;)
	{
		CHECK_FOR_INTERRUPTS();
		if (parcel.starts_row)
			wc_table_check_row(table, entry->key.row);
		if (ascii_only)
			require_ascii_entry(table, entry, parcel.starts_row, encoding);
		wc_mutator_restore(&mutator, family, entry);
	}
}

PG_FUNCTION_INFO_V1(widecol_restore_row);

Datum
widecol_restore_row(PG_FUNCTION_ARGS)
{
	Restore *restore = fcinfo->flinfo->fn_extra;
	Datum values[WC_DUMP_COLUMNS];

	if (!CALLED_AS_TRIGGER(fcinfo))
		elog(ERROR, "widecol.restore_row() must be called as a trigger");
	if (restore == NULL)
	{
		MemoryContext outer = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		wc_require_preload();
		restore = palloc0(sizeof(Restore));
		restore->filter = wc_dump_filter_load();
		fcinfo->flinfo->fn_extra = restore;
		MemoryContextSwitchTo(outer);
	}
	read_row((const TriggerData *) fcinfo->context, values);

	const WcTable *table = open_table(restore, DatumGetName(values[WC_DUMP_SCHEMA_NAME]),
									  DatumGetName(values[WC_DUMP_TABLE_NAME]));

	if (table != NULL)
	{
		require_same_key(table, TextDatumGetCString(values[WC_DUMP_KEY]));
		restore_cells(table, values);
	}
	return PointerGetDatum(NULL);
}
