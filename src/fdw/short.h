/*
 * Room for the short strings of one tuple, which so need no allocation.
 */
#ifndef WC_FDW_SHORT_H
#define WC_FDW_SHORT_H

#include "lsm/scan.h"
#include "server/compat.h"

typedef struct WcShortStrings
{
	size_t used; /* set it to 0 for each tuple */
	char bytes[1024];
} WcShortStrings;

/*
 * Makes a text or bytea datum with a one-byte header. Returns 0 unless the bytes are ASCII and fit.
 * Plain is as in WcScanCell.
 */
static pg_attribute_always_inline Datum
wc_short_string(WcShortStrings *strings, WcBytes bytes, bool plain)
{
	char *datum = strings->bytes + strings->used;

	if (strings->used > sizeof(strings->bytes) - VARATT_SHORT_MAX)
		return 0;

	/* A copy of fixed size has no branch on the length to mispredict. */
	if (likely(plain && bytes.len <= WC_PLAIN_SLACK))
		memcpy(datum + VARHDRSZ_SHORT, bytes.data, WC_PLAIN_SLACK);
	else if (bytes.len < VARATT_SHORT_MAX && (plain || wc_bytes_are_ascii(bytes)))
		memcpy(datum + VARHDRSZ_SHORT, bytes.data, bytes.len);
	else
		return 0;
	SET_VARSIZE_SHORT(datum, VARHDRSZ_SHORT + bytes.len);
	strings->used += VARHDRSZ_SHORT + bytes.len;
	return PointerGetDatum(datum);
}

#endif
