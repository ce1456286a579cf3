#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "api/counter.h"

static bool
is_integer(const WcCodec *codec)
{
	return codec->base_type == INT2OID || codec->base_type == INT4OID ||
		   codec->base_type == INT8OID;
}

static const WcCodec *
bigint_codec(WcEncoding encoding)
{
	WcCodec *codec = palloc(sizeof(WcCodec));

	wc_codec_init(codec, INT8OID, -1, encoding);
	return codec;
}

const WcCodec *
wc_counter_codec(const WcTable *table, WcColumnName name)
{
	const WcColumn *column = wc_table_cell_column(table, name.family, name.qualifier);
	const WcCodec *codec = column != NULL ? &column->codec : name.family->value_codec;

	if (codec == NULL)
		codec = table->owner->families[name.family->index].value_codec;
	if (codec == NULL)
		return bigint_codec(name.family->encoding);
	if (is_integer(codec))
		return codec;

	/* A float would read the eight bytes without complaint, as another number. */
	if (column != NULL && column->role == WC_ROLE_CELL && codec->encoding == WC_ENCODING_BINARY &&
		codec->base_type != BYTEAOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("cannot increment column \"%s\"", column->name),
				errdetail("A binary counter needs an integer type, and the column has type %s.",
						  format_type_be(codec->type)),
				errhint("Use UPDATE instead."));
	return bigint_codec(codec->encoding);
}

int64
wc_counter_decode(const WcCodec *codec, WcBytes bytes, const WcCellRef *cell)
{
	Datum count = wc_value_decode(codec, bytes, cell);

	switch (codec->base_type)
	{
		case INT2OID:
			return DatumGetInt16(count);
		case INT4OID:
			return DatumGetInt32(count);
		default:
			return DatumGetInt64(count);
	}
}

WcBytes
wc_counter_encode(const WcCodec *codec, int64 count)
{
	Datum value = Int64GetDatum(count);

	if (codec->base_type == INT2OID)
		value = DirectFunctionCall1(int82, value);
	else if (codec->base_type == INT4OID)
		value = DirectFunctionCall1(int84, value);

	/* A cell that broke the domain would make its row unreadable. */
	if (codec->type != codec->base_type)
		domain_check(value, false, codec->type, NULL, NULL);
	return wc_value_encode(codec, value, makeStringInfo());
}
