/*
 * Checksums, and the decoding of integers and strings.
 */
#include "base/coding.h"

#include <xxhash.h>

uint32_t
wc_checksum(WcBytes bytes, uint64_t seed)
{
	/* A seed inside XXH3 would cost a new secret for each long input. */
	return (uint32_t) (wc_hash(bytes) ^ (seed * UINT64_C(0x9E3779B97F4A7C15) >> 32));
}

uint64_t
wc_hash(WcBytes bytes)
{
	return XXH3_64bits(bytes.data, bytes.len);
}

WcBytes
wc_get_raw(WcDecoder *decoder, uint64_t len)
{
	WcBytes bytes = wc_bytes(decoder->rest.data, len);

	if (len > decoder->rest.len)
		wc_file_damaged(decoder->file, "a field runs past the end of its record");
	decoder->rest.data += len;
	decoder->rest.len -= len;
	return bytes;
}

uint64_t
wc_get_varint(WcDecoder *decoder)
{
	uint64_t value = 0;

	for (int shift = 0; shift < 64; shift += 7)
	{
		uint8_t byte = *wc_get_raw(decoder, 1).data;

		value |= (uint64_t) (byte & 0x7F) << shift;
		if (byte < 0x80)
			return value;
	}
	wc_file_damaged(decoder->file, "a number is too long");
}

uint64_t
wc_get_at_most(WcDecoder *decoder, uint64_t limit)
{
	uint64_t value = wc_get_varint(decoder);

	if (value > limit)
		wc_file_damaged(decoder->file, "a number is out of range");
	return value;
}

int64_t
wc_get_signed(WcDecoder *decoder)
{
	uint64_t value = wc_get_varint(decoder);

	return (int64_t) ((value >> 1) ^ (0 - (value & 1)));
}

WcBytes
wc_get_string(WcDecoder *decoder)
{
	return wc_get_raw(decoder, wc_get_varint(decoder));
}
