/*
 * SQL values as the bytes of cells, and back.
 *
 * The bytes never depend on the connection's settings. Results are allocated in the current memory
 * context, which also takes the garbage of the type's own functions.
 */
#ifndef WC_FDW_VALUE_H
#define WC_FDW_VALUE_H

#include "fmgr.h"
#include "lib/stringinfo.h"

#include "base/bytes.h"
#include "fdw/canonical.h"

typedef enum WcEncoding
{
	WC_ENCODING_TEXT,
	WC_ENCODING_BINARY,
	WC_ENCODING_JSON /* for the members of a family column; any other value takes it as text */
} WcEncoding;

typedef enum WcCodecPath
{
	WC_CODEC_TEXT,
	WC_CODEC_BYTEA,
	WC_CODEC_DECIMAL,    /* smallint, integer or bigint as text */
	WC_CODEC_BIG_ENDIAN, /* the same types and the floats, as binary */
	WC_CODEC_IN_OUT,
	WC_CODEC_SEND_RECEIVE
} WcCodecPath;

/* Converts one type in one encoding. */
typedef struct WcCodec
{
	Oid type; /* as declared, so perhaps a domain */
	int32 typmod;
	Oid base_type;
	WcEncoding encoding;

	/* private */
	WcCodecPath path;
	int width;
	WcSensitivity sensitivity;
	Oid io_param;
	FmgrInfo *reader;
	FmgrInfo *writer;
} WcCodec;

/* Names the cell being read, for the error that says it cannot be. */
typedef struct WcCellRef
{
	const struct WcKey *key;
	WcBytes row;
	const char *family; /* NULL if the bytes are part of the row key */
	WcBytes qualifier;
	const char *column; /* the SQL column that shows it, or NULL */
} WcCellRef;

/* The codec lives as long as the current memory context. */
extern void wc_codec_init(WcCodec *codec, Oid type, int32 typmod, WcEncoding encoding);

/* The result points into the datum, into scratch, which is reset first, or into new memory. */
extern WcBytes wc_value_encode(const WcCodec *codec, Datum value, StringInfo scratch);

/* Applies the typmod and a domain's constraints. The result does not point into the bytes. */
extern Datum wc_value_decode(const WcCodec *codec, WcBytes bytes, const WcCellRef *cell);

/* Raises, with a hint at the bytea forms, unless the bytes are text in the database's encoding. */
extern void wc_value_check_text(WcBytes bytes, const WcCellRef *cell);
extern text *wc_value_to_text(WcBytes bytes, const WcCellRef *cell);
extern bytea *wc_value_to_bytea(WcBytes bytes);

/* The contents of a text or bytea datum, without a copy unless it is toasted. */
extern WcBytes wc_value_bytes(Datum value);

/* Any bytes as a short quoted string for a message. */
extern char *wc_value_describe(WcBytes bytes);

/* Call in PG_CATCH, in the context that PG_TRY began in. Rethrows, naming the cell if at fault. */
extern _Noreturn void wc_value_rethrow(Oid type, const WcCellRef *cell);

#endif
