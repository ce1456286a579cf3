/*
 * get_json() and history(): every version of one row, as jsonb.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/tuplesort.h"
#include "utils/tuplestore.h"

#include "api/argument.h"
#include "fdw/seeker.h"

/* history() sorts tuples of these. */
enum
{
	CHANGE_TS,
	CHANGE_COLUMN,
	CHANGE_VALUE,
	CHANGE_FIELDS
};

/* A column as it was at one time. */
typedef struct Column
{
	JsonbValue name;
	text *value; /* NULL before its first version */
} Column;

/* Opens the row that the first two arguments name. */
static void
open_row(WcSeeker *seeker, FunctionCallInfo fcinfo)
{
	WcAccess access = wc_access_open(wc_argument_table(fcinfo), ACL_SELECT);
	const WcTable *table = access.table;
	WcBytes row = wc_argument_row(fcinfo, 1, "row_key", table, false);

	wc_access_check_all(&access);
	wc_access_check_ts(&access);
	wc_seeker_init(seeker, table, GetActiveSnapshot());
	for (int i = 0; i < table->nfamilies; i++)
		wc_seeker_add_qualifiers(seeker, &table->families[i], wc_rangeset_all(), true);
	seeker->spec.max_versions = WC_ALL_VERSIONS;
	seeker->spec.number_versions = true;
	seeker->spec.every_row = true;
	wc_seeker_seek(seeker, wc_selection_create(&table->key),
				   wc_range_point(wc_current_arena(), row));
}

static JsonbValue
json_string(char *data, size_t len)
{
	return (JsonbValue){.type = jbvString, .val.string = {.val = data, .len = (int) len}};
}

static JsonbValue
column_name(const WcSeeker *seeker, const WcScanCell *cell)
{
	WcCellRef ref = wc_seeker_cell_ref(seeker, cell, NULL);
	char *name;

	wc_value_check_text(cell->qualifier, &ref);
	name = psprintf("%s:%.*s", ref.family, (int) cell->qualifier.len, cell->qualifier.data);
	return json_string(name, strlen(name));
}

static text *
cell_text(const WcSeeker *seeker, const WcScanCell *cell)
{
	WcCellRef ref = wc_seeker_cell_ref(seeker, cell, NULL);

	return wc_value_to_text(cell->value, &ref);
}

static void
push_member(JsonbParseState **state, JsonbValue name, text *value)
{
	JsonbValue string = json_string(VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));

	pushJsonbValue(state, WJB_KEY, &name);
	pushJsonbValue(state, WJB_VALUE, &string);
}

static Datum
finish_object(JsonbParseState **state)
{
	return JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(state, WJB_END_OBJECT, NULL)));
}

PG_FUNCTION_INFO_V1(widecol_get_json);

Datum
widecol_get_json(PG_FUNCTION_ARGS)
{
	WcSeeker seeker;
	const WcScanCell *cell;
	JsonbParseState *state = NULL;
	bool in_column = false;

	open_row(&seeker, fcinfo);
	cell = wc_seeker_next(&seeker);
	if (cell == NULL)
		PG_RETURN_NULL();

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	for (; cell != NULL; cell = wc_seeker_next(&seeker))
	{
		if (cell->kind != WC_SCAN_VERSION)
			continue;
		if (cell->version == 1)
		{
			JsonbValue name = column_name(&seeker, cell);

			if (in_column)
				pushJsonbValue(&state, WJB_END_OBJECT, NULL);
			pushJsonbValue(&state, WJB_KEY, &name);
			pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
			in_column = true;
		}

		char *ts = palloc(MAXINT8LEN + 1);

		push_member(&state, json_string(ts, pg_lltoa(cell->ts, ts)), cell_text(&seeker, cell));
	}
	if (in_column)
		pushJsonbValue(&state, WJB_END_OBJECT, NULL);
	return finish_object(&state);
}

static TupleDesc
change_descriptor(void)
{
	TupleDesc descriptor = CreateTemplateTupleDesc(CHANGE_FIELDS);

	TupleDescInitEntry(descriptor, CHANGE_TS + 1, NULL, INT8OID, -1, 0);
	TupleDescInitEntry(descriptor, CHANGE_COLUMN + 1, NULL, INT4OID, -1, 0);
	TupleDescInitEntry(descriptor, CHANGE_VALUE + 1, NULL, TEXTOID, -1, 0);
	return descriptor;
}

/* Hands the row's versions to the sort, and returns its columns. */
static List *
collect_changes(WcSeeker *seeker, Tuplesortstate *changes, TupleDesc descriptor)
{
	TupleTableSlot *slot = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
	List *columns = NIL;
	const WcScanCell *cell;

	while ((cell = wc_seeker_next(seeker)) != NULL)
	{
		if (cell->kind != WC_SCAN_VERSION)
			continue;
		if (cell->version == 1)
		{
			Column *column = palloc0(sizeof(Column));

			column->name = column_name(seeker, cell);
			columns = lappend(columns, column);
		}

		text *value = cell_text(seeker, cell);

		ExecClearTuple(slot);
		memset(slot->tts_isnull, false, CHANGE_FIELDS);
		slot->tts_values[CHANGE_TS] = Int64GetDatum(cell->ts);
		slot->tts_values[CHANGE_COLUMN] = Int32GetDatum(list_length(columns) - 1);
		slot->tts_values[CHANGE_VALUE] = PointerGetDatum(value);
		tuplesort_puttupleslot(changes, ExecStoreVirtualTuple(slot));
		pfree(value);
	}
	return columns;
}

static void
return_state(ReturnSetInfo *result, int64 ts, List *columns, MemoryContext scratch)
{
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	JsonbParseState *state = NULL;
	ListCell *cell;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	foreach (cell, columns)
	{
		const Column *column = lfirst(cell);

		if (column->value != NULL)
			push_member(&state, column->name, column->value);
	}
	tuplestore_putvalues(result->setResult, result->setDesc,
						 (Datum[]){Int64GetDatum(ts), finish_object(&state)},
						 (bool[]){false, false});
	MemoryContextSwitchTo(caller);
	MemoryContextReset(scratch);
}

PG_FUNCTION_INFO_V1(widecol_history);

/* Replays the versions in order of time, so memory holds one state of the row and not all. */
Datum
widecol_history(PG_FUNCTION_ARGS)
{
	TupleDesc descriptor = change_descriptor();
	TupleTableSlot *change = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "widecol history", ALLOCSET_DEFAULT_SIZES);
	Tuplesortstate *changes;
	WcSeeker seeker;
	List *columns;
	bool more;

	open_row(&seeker, fcinfo);
	InitMaterializedSRF(fcinfo, 0);
	changes = tuplesort_begin_heap(descriptor, 1, (AttrNumber[]){CHANGE_TS + 1},
								   (Oid[]){Int8LessOperator}, (Oid[]){InvalidOid}, (bool[]){false},
								   work_mem, NULL, TUPLESORT_NONE);
	columns = collect_changes(&seeker, changes, descriptor);
	tuplesort_performsort(changes);

	more = tuplesort_gettupleslot(changes, true, false, change, NULL);
	while (more)
	{
		bool isnull;

		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(change);

		int64 ts = DatumGetInt64(change->tts_values[CHANGE_TS]);
		Column *column = list_nth(columns, DatumGetInt32(change->tts_values[CHANGE_COLUMN]));

		if (column->value != NULL)
			pfree(column->value);
		column->value = DatumGetTextPCopy(change->tts_values[CHANGE_VALUE]);

		more = tuplesort_gettupleslot(changes, true, false, change, NULL);
		if (!more || DatumGetInt64(slot_getattr(change, CHANGE_TS + 1, &isnull)) != ts)
			return_state((ReturnSetInfo *) fcinfo->resultinfo, ts, columns, scratch);
	}
	tuplesort_end(changes);
	return (Datum) 0;
}
