/*
 * Calls a type's conversion functions under fixed settings, so that what one connection stores
 * every other reads as the same value: ISO dates, UTC, exact floats, hex bytea, the C locale's
 * money, schema-qualified names, and no conversion to the client's encoding.
 */
#ifndef WC_FDW_CANONICAL_H
#define WC_FDW_CANONICAL_H

#include "fmgr.h"

/* Which settings a conversion may look at, from the cheapest to fix to the dearest. */
typedef enum WcSensitivity
{
	WC_SENSITIVE_TO_NOTHING,
	WC_SENSITIVE_TO_STYLES, /* those that are plain variables */
	WC_SENSITIVE_TO_ANYTHING
} WcSensitivity;

extern WcSensitivity wc_canonical_sensitivity(Oid type, bool binary);

/* Calls an input, output, receive or send function. The last two arguments may go unused. */
extern Datum wc_canonical_call(WcSensitivity sensitivity, FmgrInfo *function, Datum argument,
							   Oid io_param, int32 typmod);

#endif
