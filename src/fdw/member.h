/*
 * The members of a jsonb family column as the bytes of cells, and back.
 */
#ifndef WC_FDW_MEMBER_H
#define WC_FDW_MEMBER_H

#include "utils/jsonb.h"

#include "fdw/value.h"

/*
 * The member is a scalar or jbvBinary, as JsonbIteratorNext() gives it when skipping nested values.
 * Unless the encoding is json, anything but a string is refused, naming the SQL column and the
 * member. The result points into the member or into scratch, which is reset first.
 */
extern WcBytes wc_member_encode(WcEncoding encoding, const JsonbValue *member, const char *column,
								WcBytes name, StringInfo scratch);

/* Gives a scalar or jbvBinary for pushJsonbValue(), which does not point into the bytes. */
extern void wc_member_decode(WcEncoding encoding, WcBytes bytes, const WcCellRef *cell,
							 JsonbValue *member);

#endif
