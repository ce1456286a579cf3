/*
 * Encodes, packs and decodes parcels.
 */
#include "lsm/parcel.h"

#include <zstd.h>

#include "base/host.h"

#define VERSION 1
#define CHECKSUM_SIZE 4
#define ZSTD_LEVEL 1

/* pg_dump --inserts fetches 100 parcels at a time. */
#define FULL_SIZE ((size_t) 256 * 1024)
#define MAX_SIZE (FULL_SIZE + WC_MAX_ROW_KEY + WC_MAX_QUALIFIER + WC_MAX_VALUE + MAX_OVERHEAD)
#define MAX_OVERHEAD ((size_t) 6 * WC_MAX_VARINT)

enum
{
	NEW_ROW = 1,
	NEW_QUALIFIER = 2,
	MARKER = 4,
	LOST = 8,
	ALL_FLAGS = 15
};

void
wc_parcel_begin(WcParcelWriter *writer, WcArena *arena)
{
	*writer = (WcParcelWriter){{.arena = arena}, {.arena = arena}, {.arena = arena}, 0};
}

static void
add_row(WcParcelWriter *writer, WcBytes row)
{
	size_t limit = WC_MIN(row.len, writer->row.len);
	size_t shared = 0;

	while (shared < limit && row.data[shared] == writer->row.data[shared])
		shared++;
	wc_put_varint(&writer->entries, shared);
	wc_put_string(&writer->entries, wc_bytes(row.data + shared, row.len - shared));
	wc_buffer_set(&writer->row, row);
}

bool
wc_parcel_add(WcParcelWriter *writer, const WcParcelEntry *entry)
{
	const WcColumnKey *key = &entry->key;
	WcBuffer *out = &writer->entries;
	bool new_row = !wc_bytes_equal(key->row, wc_buffer_bytes(&writer->row));
	bool new_qualifier = !wc_bytes_equal(key->qualifier, wc_buffer_bytes(&writer->qualifier));

	wc_put_varint(out, (new_row ? NEW_ROW : 0) | (new_qualifier ? NEW_QUALIFIER : 0) |
						   (key->area == WC_AREA_MARKER ? MARKER : 0) | (entry->lost ? LOST : 0));
	if (new_row)
		add_row(writer, key->row);
	if (new_qualifier)
		wc_put_string(out, wc_buffer_set(&writer->qualifier, key->qualifier));
	wc_put_signed(out, (int64_t) ((uint64_t) entry->ts - (uint64_t) writer->ts));
	writer->ts = entry->ts;
	if (entry->lost)
		wc_put_varint(out, (uint64_t) entry->lost_high - (uint64_t) entry->ts);
	else
		wc_put_string(out, entry->value);
	return out->len < FULL_SIZE;
}

WcBytes
wc_parcel_pack(WcArena *arena, WcBytes entries)
{
	size_t room = ZSTD_compressBound(entries.len);
	uint8_t *packed = wc_alloc(arena, 1 + room + CHECKSUM_SIZE);
	size_t size = ZSTD_compress(packed + 1, room, entries.data, entries.len, ZSTD_LEVEL);

	if (ZSTD_isError(size))
		wc_raise(WC_ERROR_LIMIT, "could not compress widecol cells: %s", ZSTD_getErrorName(size));
	packed[0] = VERSION;
	wc_store32(packed + 1 + size, wc_checksum(wc_bytes(packed, 1 + size), 0));
	return wc_bytes(packed, 1 + size + CHECKSUM_SIZE);
}

static _Noreturn void
refuse(const char *problem)
{
	wc_file_damaged(NULL, problem);
}

WcBytes
wc_parcel_unpack(WcArena *arena, WcBytes packed)
{
	if (packed.len <= 1 + CHECKSUM_SIZE)
		refuse("they are too short");
	packed.len -= CHECKSUM_SIZE;
	if (wc_load32(packed.data + packed.len) != wc_checksum(packed, 0))
		refuse("they have the wrong checksum");
	if (packed.data[0] != VERSION)
		refuse("their format version is unknown to this release");

	/* The sizes that stand for errors are above the limit too. */
	WcBytes frame = wc_bytes(packed.data + 1, packed.len - 1);
	unsigned long long len = ZSTD_getFrameContentSize(frame.data, frame.len);
	uint8_t *entries = len <= MAX_SIZE ? wc_alloc(arena, len + 1) : NULL;

	if (entries == NULL || ZSTD_decompress(entries, len, frame.data, frame.len) != len)
		refuse("they cannot be decompressed");
	return wc_bytes(entries, len);
}

void
wc_parcel_open(WcParcelReader *reader, WcArena *arena, WcBytes entries)
{
	*reader = (WcParcelReader){
		.decoder = {entries, NULL}, .row.arena = arena, .entry.key = wc_row_start(WC_EMPTY)};
}

static WcBytes
get_bounded_string(WcDecoder *decoder, size_t limit)
{
	return wc_get_raw(decoder, wc_get_at_most(decoder, limit));
}

const WcParcelEntry *
wc_parcel_next(WcParcelReader *reader)
{
	WcDecoder *decoder = &reader->decoder;
	WcParcelEntry *entry = &reader->entry;
	WcColumnKey *key = &entry->key;

	if (decoder->rest.len == 0)
		return NULL;

	uint64_t flags = wc_get_at_most(decoder, ALL_FLAGS);

	reader->starts_row = flags & NEW_ROW;
	if (reader->starts_row)
	{
		reader->row.len = wc_get_at_most(decoder, reader->row.len);
		wc_put_raw(&reader->row, get_bounded_string(decoder, WC_MAX_ROW_KEY - reader->row.len));
		key->row = wc_buffer_bytes(&reader->row);
	}
	if (flags & NEW_QUALIFIER)
		key->qualifier = get_bounded_string(decoder, WC_MAX_QUALIFIER);
	key->area = flags & MARKER ? WC_AREA_MARKER : WC_AREA_COLUMN;
	entry->ts = (int64_t) ((uint64_t) entry->ts + (uint64_t) wc_get_signed(decoder));
	if (key->row.len == 0 || entry->ts == WC_TS_END || ((flags & MARKER) && key->qualifier.len > 0))
		refuse("an entry is malformed");

	entry->lost = flags & LOST;
	entry->value = WC_EMPTY;
	if (entry->lost)
	{
		uint64_t low = (uint64_t) entry->ts;

		entry->lost_high = (int64_t) (low + wc_get_at_most(decoder, WC_TS_END - 1 - low));
	}
	else
		entry->value = get_bounded_string(decoder, flags & MARKER ? 0 : WC_MAX_VALUE);
	return entry;
}
