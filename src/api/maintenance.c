/*
 * The SQL functions that look after a table's storage and describe it.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/argument.h"
#include "fdw/ddl.h"

PG_FUNCTION_INFO_V1(widecol_flush);
PG_FUNCTION_INFO_V1(widecol_compact);
PG_FUNCTION_INFO_V1(widecol_drop_family);
PG_FUNCTION_INFO_V1(widecol_files);
PG_FUNCTION_INFO_V1(widecol_families);
PG_FUNCTION_INFO_V1(widecol_verify);

Datum
widecol_flush(PG_FUNCTION_ARGS)
{
	PreventCommandDuringRecovery("widecol.flush()");
	wc_storage_flush(wc_access_open_owned(wc_argument_table(fcinfo))->storage);
	PG_RETURN_VOID();
}

Datum
widecol_compact(PG_FUNCTION_ARGS)
{
	PreventCommandDuringRecovery("widecol.compact()");
	wc_storage_compact(wc_access_open_owned(wc_argument_table(fcinfo))->storage);
	PG_RETURN_VOID();
}

Datum
widecol_drop_family(PG_FUNCTION_ARGS)
{
	Oid relid = wc_argument_table(fcinfo);

	PreventCommandIfReadOnly("widecol.drop_family()");
	wc_access_check_owner(relid);
	wc_ddl_drop_family(relid, TextDatumGetCString(wc_argument(fcinfo, 1, "family")));
	PG_RETURN_VOID();
}

/* One row of a result, filled from left to right. What is left over is NULL. */
typedef struct ResultRow
{
	int ncolumns;
	Datum values[10];
	bool nulls[10];
} ResultRow;

static void
add_nullable(ResultRow *row, Datum value, bool isnull)
{
	row->values[row->ncolumns] = value;
	row->nulls[row->ncolumns++] = isnull;
}

static void
add(ResultRow *row, Datum value)
{
	add_nullable(row, value, false);
}

static void
add_text(ResultRow *row, const char *value)
{
	add_nullable(row, value != NULL ? CStringGetTextDatum(value) : 0, value == NULL);
}

static void
return_row(FunctionCallInfo fcinfo, ResultRow *row)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	while (row->ncolumns < result->setDesc->natts)
		add_nullable(row, 0, true);
	tuplestore_putvalues(result->setResult, result->setDesc, row->values, row->nulls);
}

/* NULL for a dropped family, whose files stay until they are compacted. */
static const char *
family_name(const WcTable *table, WcFamilyId id)
{
	for (int i = 0; i < table->nfamilies; i++)
		if (table->families[i].id == id)
			return table->families[i].name;
	return NULL;
}

Datum
widecol_files(PG_FUNCTION_ARGS)
{
	static const char *const kinds[] = {
		[WC_FILE_LOG] = "wal", [WC_FILE_SSTABLE] = "sstable", [WC_FILE_MANIFEST] = "manifest"};
	const WcTable *table = wc_access_open_owned(wc_argument_table(fcinfo));
	int count;
	WcFileInfo *files = wc_storage_files(table->storage, &count);

	InitMaterializedSRF(fcinfo, 0);
	for (const WcFileInfo *file = files; file < files + count; file++)
	{
		bool sstable = file->id.kind == WC_FILE_SSTABLE;
		WcPath path = wc_file_path(file->id);
		ResultRow row = {0};

		add_text(&row, kinds[file->id.kind]);
		add_text(&row, sstable ? family_name(table, file->family) : NULL);
		add_text(&row, path.text);
		add(&row, Int64GetDatum((int64) file->bytes));
		add(&row, Int64GetDatum((int64) file->cells));
		if (sstable)
		{
			add(&row, Int64GetDatum((int64) file->rows));
			add(&row, PointerGetDatum(wc_value_to_bytea(file->first_row)));
			add(&row, PointerGetDatum(wc_value_to_bytea(file->last_row)));
			add(&row, Int64GetDatum(file->min_ts));
			add(&row, Int64GetDatum(file->max_ts));
		}
		return_row(fcinfo, &row);
	}
	PG_RETURN_VOID();
}

Datum
widecol_families(PG_FUNCTION_ARGS)
{
	static const char *const compressions[] = {[WC_COMPRESSION_NONE] = "none",
											   [WC_COMPRESSION_LZ4] = "lz4",
											   [WC_COMPRESSION_ZSTD] = "zstd"};
	static const char *const encodings[] = {
		[WC_ENCODING_TEXT] = "text", [WC_ENCODING_BINARY] = "binary", [WC_ENCODING_JSON] = "json"};
	const WcTable *table = wc_access_open(wc_argument_table(fcinfo), ACL_SELECT).table;

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < table->nfamilies; i++)
	{
		const WcFamily *family = &table->families[i];
		const WcFamilySettings *settings = &family->settings;
		Interval ttl = {.day = (int32) (settings->ttl / USECS_PER_DAY),
						.time = settings->ttl % USECS_PER_DAY};
		ResultRow row = {0};

		add_text(&row, family->name);
		add_nullable(&row, Int64GetDatum((int64) settings->versions),
					 settings->versions == WC_ALL_VERSIONS);
		add_nullable(&row, IntervalPGetDatum(&ttl), settings->ttl == WC_NO_TTL);
		add(&row, Int64GetDatum((int64) settings->min_versions));
		add_text(&row, compressions[settings->compression]);
		add_text(&row, encodings[family->encoding]);
		return_row(fcinfo, &row);
	}
	PG_RETURN_VOID();
}

Datum
widecol_verify(PG_FUNCTION_ARGS)
{
	List *damages = wc_storage_verify(wc_access_open_owned(wc_argument_table(fcinfo))->storage);
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach (cell, damages)
	{
		const WcDamage *damage = lfirst(cell);
		ResultRow row = {0};

		add_text(&row, damage->path);
		add_text(&row, damage->problem);
		return_row(fcinfo, &row);
	}
	PG_RETURN_VOID();
}
