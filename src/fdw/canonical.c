/*
 * Fixed settings around a type's conversion functions.
 *
 * Going through the GUC machinery costs far more than converting a date. So the settings that are
 * plain variables are assigned directly, and only types that may look at the others pay for those.
 */
#include "postgres.h"

#include "fdw/canonical.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "pgtime.h"
#include "utils/array.h"
#include "utils/bytea.h"
#include "utils/float.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/xml.h"

typedef struct Styles
{
	int date_style;
	int date_order;
	int interval_style;
	int float_digits;
	int bytea_output;
	int xml_option;
	bool array_nulls;
	pg_tz *zone;
	int client_encoding; /* send and receive functions convert text to and from it */
} Styles;

static Styles
current_styles(void)
{
	return (Styles){DateStyle, DateOrder,   IntervalStyle,    extra_float_digits,      bytea_output,
					xmloption, Array_nulls, session_timezone, pg_get_client_encoding()};
}

static const Styles *
canonical_styles(void)
{
	static Styles styles = {.date_style = USE_ISO_DATES,
							.date_order = DATEORDER_MDY,
							.interval_style = INTSTYLE_POSTGRES,
							.float_digits = 1,
							.bytea_output = BYTEA_OUTPUT_HEX,
							.xml_option = XMLOPTION_CONTENT,
							.array_nulls = true};

	if (styles.zone == NULL)
	{
		styles.client_encoding = GetDatabaseEncoding();
		styles.zone = pg_tzset("GMT");
	}
	return &styles;
}

static void
set_styles(const Styles *styles)
{
	DateStyle = styles->date_style;
	DateOrder = styles->date_order;
	IntervalStyle = styles->interval_style;
	extra_float_digits = styles->float_digits;
	bytea_output = styles->bytea_output;
	xmloption = styles->xml_option;
	Array_nulls = styles->array_nulls;
	session_timezone = styles->zone;
	if (pg_get_client_encoding() != styles->client_encoding)
		SetClientEncoding(styles->client_encoding);
}

static Datum
call(FmgrInfo *function, Datum argument, Oid io_param, int32 typmod)
{
	return FunctionCall3(function, argument, ObjectIdGetDatum(io_param), Int32GetDatum(typmod));
}

static Datum
call_with_styles(FmgrInfo *function, Datum argument, Oid io_param, int32 typmod)
{
	const Styles saved = current_styles();
	volatile Datum result;

	set_styles(canonical_styles());
	PG_TRY();
	{
		result = call(function, argument, io_param, typmod);
	}
	PG_FINALLY();
	{
		set_styles(&saved);
	}
	PG_END_TRY();
	return result;
}

static void
set_until_nest_ends(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

Datum
wc_canonical_call(WcSensitivity sensitivity, FmgrInfo *function, Datum argument, Oid io_param,
				  int32 typmod)
{
	if (sensitivity == WC_SENSITIVE_TO_NOTHING)
		return call(function, argument, io_param, typmod);
	if (sensitivity == WC_SENSITIVE_TO_STYLES)
		return call_with_styles(function, argument, io_param, typmod);

	/* After an error, the abort ends the nest. */
	int nest = NewGUCNestLevel();

	set_until_nest_ends("lc_monetary", "C");
	set_until_nest_ends("search_path", "pg_catalog");
	set_until_nest_ends("quote_all_identifiers", "off");

	Datum result = call_with_styles(function, argument, io_param, typmod);

	AtEOXact_GUC(true, nest);
	return result;
}

/* The type of an array's elements, a range's bounds or a multirange's ranges; or InvalidOid. */
static Oid
contained_type(Oid type)
{
	Oid contained = get_element_type(type);

	if (!OidIsValid(contained))
		contained = get_range_subtype(type);
	if (!OidIsValid(contained))
		contained = get_multirange_range(type);
	return contained;
}

WcSensitivity
wc_canonical_sensitivity(Oid type, bool binary)
{
	type = getBaseType(type);
	switch (type)
	{
		case BOOLOID:
		case INT2OID:
		case INT4OID:
		case INT8OID:
		case OIDOID:
		case NUMERICOID:
		case UUIDOID:
		case INETOID:
		case CIDROID:
		case MACADDROID:
		case BITOID:
		case VARBITOID:
			return WC_SENSITIVE_TO_NOTHING;
		case TEXTOID:
		case VARCHAROID:
		case BPCHAROID:
		case NAMEOID:
		case JSONOID:
		case JSONBOID:
		case TSVECTOROID:
			return binary ? WC_SENSITIVE_TO_STYLES : WC_SENSITIVE_TO_NOTHING;
		case DATEOID:
		case TIMEOID:
		case TIMETZOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
		case INTERVALOID:
		case FLOAT4OID:
		case FLOAT8OID:
		case POINTOID:
		case BYTEAOID:
			return binary ? WC_SENSITIVE_TO_NOTHING : WC_SENSITIVE_TO_STYLES;
		default:
			break;
	}
	if (binary || type_is_enum(type))
		return WC_SENSITIVE_TO_STYLES;

	Oid contained = contained_type(type);

	if (OidIsValid(contained) &&
		wc_canonical_sensitivity(contained, false) != WC_SENSITIVE_TO_ANYTHING)
		return WC_SENSITIVE_TO_STYLES;
	return WC_SENSITIVE_TO_ANYTHING;
}
