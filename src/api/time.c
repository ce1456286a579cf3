/*
 * The SQL functions that convert between times and cell timestamps.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "fmgr.h"

#include "fdw/ts.h"

PG_FUNCTION_INFO_V1(widecol_to_ts);
PG_FUNCTION_INFO_V1(widecol_to_time);

Datum
widecol_to_ts(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(wc_ts_from_datum(TIMESTAMPTZOID, PG_GETARG_DATUM(0)));
}

Datum
widecol_to_time(PG_FUNCTION_ARGS)
{
	return wc_ts_to_datum(TIMESTAMPTZOID, PG_GETARG_INT64(0));
}
