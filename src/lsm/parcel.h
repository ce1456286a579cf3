/*
 * The unit of a dump: some of one family's entries. Each parcel stands alone.
 *
 *   packed: u8 format version | zstd frame of the entries | u32 checksum of the rest
 *   entry:  varint flags | [varint bytes shared with the last row | string rest of the row]
 *           | [string qualifier] | signed ts, less the last one | string value, or varint high - ts
 *
 * Later releases must go on reading this format. Packed bytes come from anyone who may restore a
 * dump, so whatever is malformed raises WC_ERROR_INPUT.
 */
#ifndef WC_LSM_PARCEL_H
#define WC_LSM_PARCEL_H

#include "base/cell.h"
#include "base/coding.h"

/* A version, or a span of lost versions, of a column or of a row's markers. */
typedef struct WcParcelEntry
{
	WcColumnKey key;
	int64_t ts;
	bool lost;
	int64_t lost_high; /* the span runs from ts to here, both included */
	WcBytes value;
} WcParcelEntry;

typedef struct WcParcelWriter
{
	WcBuffer entries;
	WcBuffer row; /* these three are the last entry's */
	WcBuffer qualifier;
	int64_t ts;
} WcParcelWriter;

extern void wc_parcel_begin(WcParcelWriter *writer, WcArena *arena);

/* Returns whether there is room for another. */
extern bool wc_parcel_add(WcParcelWriter *writer, const WcParcelEntry *entry);

/* Both allocate their results in the arena. */
extern WcBytes wc_parcel_pack(WcArena *arena, WcBytes entries);
extern WcBytes wc_parcel_unpack(WcArena *arena, WcBytes packed);

typedef struct WcParcelReader
{
	WcDecoder decoder;
	WcBuffer row;
	WcParcelEntry entry;
	bool starts_row; /* the last entry named its row */
} WcParcelReader;

extern void wc_parcel_open(WcParcelReader *reader, WcArena *arena, WcBytes entries);

/* NULL at the end. An entry is within the limits of base/family.h, and valid until the next. */
extern const WcParcelEntry *wc_parcel_next(WcParcelReader *reader);

#endif
