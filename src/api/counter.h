/*
 * How widecol.increment stores a number, so that the column that shows it can read it.
 */
#ifndef WC_API_COUNTER_H
#define WC_API_COUNTER_H

#include "fdw/table.h"

/* The codec is for smallint, integer or bigint. Raises if the column could show no counter. */
extern const WcCodec *wc_counter_codec(const WcTable *table, WcColumnName name);

extern int64 wc_counter_decode(const WcCodec *codec, WcBytes bytes, const WcCellRef *cell);

/* Raises if the codec's type cannot hold the count. */
extern WcBytes wc_counter_encode(const WcCodec *codec, int64 count);

#endif
