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

	if (flat.width == 0 || numbers->count < 2)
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

static void
write_fitted(WcBuffer *out, const WcNumbers *numbers, WcPacked packed)
{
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

void
wc_packed_write(WcBuffer *out, const WcNumbers *numbers)
{
	write_fitted(out, numbers, best_fit(numbers));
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

static void
find_repeats(WcRepeatsBuilder *builder, const WcNumbers *numbers)
{
	int bits = 65 - __builtin_clzll(numbers->count);
	size_t size = (size_t) 1 << bits;

	wc_vector_reserve(builder->arena, &builder->slots, size);
	wc_vector_reserve(builder->arena, &builder->indexes, numbers->count);
	wc_vector_reserve(builder->arena, &builder->values, numbers->count);
	memset(builder->slots.items, 0, size * sizeof(uint32_t));
	builder->indexes.count = numbers->count;
	builder->values.count = 0;

	/* Open addressing; a slot holds an index plus one. */
	for (size_t i = 0; i < numbers->count; i++)
	{
		uint64_t value = numbers->items[i];
		size_t at = value * UINT64_C(0x9E3779B97F4A7C15) >> (64 - bits);
		uint32_t *slots = builder->slots.items;

		while (slots[at] != 0 && builder->values.items[slots[at] - 1] != value)
			at = (at + 1) & (size - 1);
		if (slots[at] == 0)
		{
			builder->values.items[builder->values.count++] = value;
			slots[at] = (uint32_t) builder->values.count;
		}
		builder->indexes.items[i] = slots[at] - 1;
	}
}

void
wc_repeats_write(WcBuffer *out, const WcNumbers *numbers, WcRepeatsBuilder *builder)
{
	WcPacked plain = best_fit(numbers);

	if (builder != NULL && plain.width > 0)
	{
		WcPacked indexes;
		WcPacked values;

		find_repeats(builder, numbers);
		indexes = best_fit(&builder->indexes);
		values = best_fit(&builder->values);
		if (numbers->count * indexes.width + builder->values.count * values.width <
			numbers->count * plain.width)
		{
			wc_put_varint(out, builder->values.count);
			write_fitted(out, &builder->indexes, indexes);
			write_fitted(out, &builder->values, values);
			return;
		}
	}

	/* The indexes 0, 1, 2 and so on take no room. */
	wc_put_varint(out, numbers->count);
	write_fitted(out, numbers, (WcPacked){.slope = 1});
	write_fitted(out, numbers, plain);
}

WcRepeats
wc_repeats_read(WcDecoder *decoder, uint32_t count)
{
	WcRepeats repeats = {.ndistinct = (uint32_t) wc_get_at_most(decoder, count)};

	repeats.indexes = wc_packed_read(decoder, count);
	repeats.values = wc_packed_read(decoder, repeats.ndistinct);
	return repeats;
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
