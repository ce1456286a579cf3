/*
 * A call of a reading function that streams: get(), scan(), versions() or as_of().
 *
 * The function itself and the custom scan that stands in for it in FROM both run on this. A call
 * lives in the memory context it was created in and needs no cleanup.
 */
#ifndef WC_API_CALL_H
#define WC_API_CALL_H

#include "fmgr.h"

#include "fdw/reader.h"

typedef enum WcFunctionKind
{
	WC_FUNCTION_GET,
	WC_FUNCTION_SCAN,
	WC_FUNCTION_VERSIONS,
	WC_FUNCTION_AS_OF
} WcFunctionKind;

typedef struct WcFunction
{
	WcFunctionKind kind;
	bool raw; /* the bytea form */
} WcFunction;

/* The positions of the arguments of scan(). From columns to max_ts, get() has the same. */
typedef enum WcScanArgument
{
	WC_SCAN_ARG_START_ROW = 1,
	WC_SCAN_ARG_STOP_ROW,
	WC_SCAN_ARG_PREFIX,
	WC_SCAN_ARG_COLUMNS,
	WC_SCAN_ARG_VERSIONS,
	WC_SCAN_ARG_MIN_TS,
	WC_SCAN_ARG_MAX_TS,
	WC_SCAN_ARG_REVERSE,
	WC_SCAN_ARG_ROW_LIMIT
} WcScanArgument;

typedef struct WcCall WcCall;

/*
 * The function's result as a table, for matching conditions. For as_of() it is the table with the
 * type of its first argument; for the others it has no storage.
 */
extern const WcTable *wc_call_shape(WcFunction function, Oid result_type);

/* The options apply to the shape. For as_of(), this is where rights are checked. */
extern WcCall *wc_call_create(WcFunction function, const WcTable *shape, Snapshot snapshot,
							  const WcReaderOptions *options);

/*
 * Starts over with these arguments. The selection, which is of the shape and is used up, confines
 * as_of(); the others may return more. The current memory context must outlive the reading.
 */
extern void wc_call_start(WcCall *call, FunctionCallInfo fcinfo, WcSelection *selection);

/* As wc_reader_next(). */
extern bool wc_call_next(WcCall *call, TupleTableSlot *slot);

/* NULL before the first start. */
extern const WcSeeker *wc_call_seeker(const WcCall *call);

#endif
