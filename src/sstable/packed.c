/*
 * Packed arrays of integers and strings.
 */
#include "sstable/packed.h"

/* A wider item could straddle nine bytes, so it takes all 64 bits and stays aligned. */
#define MAX_UNALIGNED_WIDTH 56

static uint64_t
greatest_common_divisor(uint64_t a, uint64_t b)
{
	while (b != 0)
	{
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

static uint32_t
width_of(uint64_t value)
{
	uint32_t width = value == 0 ? 0 : 64 - (uint32_t) __builtin_clzll(value);

	return width > MAX_UNALIGNED_WIDTH ? 64 : width;
}

/* The narrowest packing of the numbers along a given slope. */
static WcPacked
fit(const WcNumbers *numbers, uint64_t slope)
{
	WcPacked packed = {.slope = slope};
	int64_t low = INT64_MAX;
	int64_t high = INT64_MIN;

	for (size_t i = 0; i < numbers->count; i++)
	{
		int64_t residue = (int64_t) (numbers->items[i] - i * slope);

		low = WC_MIN(low, residue);
		high = WC_MAX(high, residue);
	}
	if (low >= high)
	{
		packed.base = numbers->count > 0 ? (uint64_t) low : 0;
		return packed;
	}

	packed.base = (uint64_t) low;
	packed.scale = (uint64_t) high - packed.base;
	for (size_t i = 0; i < numbers->count && packed.scale > 1; i++)
		packed.scale =
			greatest_common_divisor(numbers->items[i] - i * slope - packed.base, packed.scale);
	packed.width = width_of(((uint64_t) high - packed.base) / WC_MAX(packed.scale, 1));
	return packed;
}

static WcPacked
best_fit(const WcNumbers *numbers)
{
	WcPacked flat = fit(numbers, 0);
	WcPacked sloped;
	int64_t rise;
	int64_t slope;

	if (flat.width == 0)
		return flat;
	rise = (int64_t) (*wc_vector_last(numbers) - numbers->items[0]);
	slope = rise / (int64_t) (numbers->count - 1);
	if (slope == 0)
		return flat;
	sloped = fit(numbers, (uint64_t) slope);
	return sloped.width < flat.width ? sloped : flat;
}

static size_t
bits_size(size_t count, uint32_t width)
{
	return (count * width + 7) / 8;
}

void
wc_packed_write(WcBuffer *out, const WcNumbers *numbers)
{
	WcPacked packed = best_fit(numbers);
	size_t size = bits_size(numbers->count, packed.width);
	uint64_t pending = 0;
	uint32_t npending = 0;
	uint8_t *to;

	wc_put_varint(out, packed.width);
	wc_put_signed(out, (int64_t) packed.base);
	wc_put_signed(out, (int64_t) packed.slope);
	if (packed.width == 0)
		return;
	wc_put_varint(out, packed.scale);

	to = wc_buffer_reserve(out, size + WC_PACKED_SLACK);
	for (size_t i = 0; i < numbers->count; i++)
	{
		uint64_t bits = numbers->items[i] - i * packed.slope - packed.base;

		if (packed.scale > 1)
			bits /= packed.scale;
		pending |= bits << npending;
		npending += packed.width;
		wc_store64(to, pending);
		to += npending / 8;
		pending = npending == 64 ? 0 : pending >> (npending & ~7U);
		npending %= 8;
	}
	out->len += size;
}

WcPacked
wc_packed_read(WcDecoder *decoder, uint32_t count)
{
	WcPacked packed = {.width = (uint32_t) wc_get_at_most(decoder, 64)};

	packed.base = (uint64_t) wc_get_signed(decoder);
	packed.slope = (uint64_t) wc_get_signed(decoder);
	if (packed.width > 0)
	{
		packed.scale = wc_get_varint(decoder);
		packed.mask = UINT64_MAX >> (64 - packed.width);
	}
	packed.bits = wc_get_raw(decoder, bits_size(count, packed.width)).data;
	return packed;
}

uint32_t
wc_packed_floor(const WcPacked *packed, uint32_t count, uint64_t value)
{
	uint32_t low = 0;

	while (count - low > 1)
	{
		uint32_t middle = low + (count - low) / 2;

		if (wc_packed_get(packed, middle) <= value)
			low = middle;
		else
			count = middle;
	}
	return low;
}

void
wc_strings_write(WcBuffer *out, WcStringsBuilder *builder)
{
	wc_vector_push(builder->bytes.arena, &builder->starts, builder->bytes.len);
	wc_packed_write(out, &builder->starts);
	wc_put_string(out, wc_buffer_bytes(&builder->bytes));
	builder->starts.count = 0;
	builder->bytes.len = 0;
}

WcStrings
wc_strings_read(WcDecoder *decoder, uint32_t count)
{
	WcStrings strings = {.starts = wc_packed_read(decoder, count + 1)};

	strings.bytes = wc_get_string(decoder);
	return strings;
}
