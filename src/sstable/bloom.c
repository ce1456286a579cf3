/*
 * The upper half of a hash picks the line, and the lower half the bits in it.
 */
#include "sstable/bloom.h"

#define LINE_BYTES 64
#define BITS_PER_KEY 10
#define PROBES 6

static size_t
line_start(size_t filter_size, uint64_t hash)
{
	return ((hash >> 32) * (filter_size / LINE_BYTES) >> 32) * LINE_BYTES;
}

static uint32_t
next_bit(uint32_t *state)
{
	*state *= UINT32_C(0x9E3779B9);
	return *state >> 23;
}

void
wc_bloom_add(uint8_t *filter, size_t size, uint64_t hash)
{
	uint8_t *line = filter + line_start(size, hash);
	uint32_t state = (uint32_t) hash;

	for (int probe = 0; probe < PROBES; probe++)
	{
		uint32_t bit = next_bit(&state);

		line[bit / 8] |= (uint8_t) (1U << (bit % 8));
	}
}

void
wc_bloom_write(WcBuffer *out, const WcNumbers *hashes)
{
	size_t size = (hashes->count * BITS_PER_KEY / 8 + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
	uint8_t *filter;

	wc_put_varint(out, size);
	filter = memset(wc_buffer_extend(out, size), 0, size);
	for (size_t i = 0; i < hashes->count; i++)
		wc_bloom_add(filter, size, hashes->items[i]);
}

bool
wc_bloom_may_contain(WcBytes filter, uint64_t hash)
{
	const uint8_t *line = filter.data + line_start(filter.len, hash);
	uint32_t state = (uint32_t) hash;

	if (filter.len < LINE_BYTES)
		return true;
	for (int probe = 0; probe < PROBES; probe++)
	{
		uint32_t bit = next_bit(&state);

		if (!(line[bit / 8] & (1U << (bit % 8))))
			return false;
	}
	return true;
}
