/*
 * Byte strings, their order, and half-open ranges of them.
 */
#ifndef WC_BASE_BYTES_H
#define WC_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define WC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WC_MAX(a, b) ((a) > (b) ? (a) : (b))

#define WC_ALWAYS_INLINE inline __attribute__((always_inline))

/* A view of bytes that someone else owns. An empty string still has a non-NULL data. */
typedef struct WcBytes
{
	const uint8_t *data;
	size_t len;
} WcBytes;

/* [start, stop). A stop with NULL data is unbounded. */
typedef struct WcRange
{
	WcBytes start;
	WcBytes stop;
} WcRange;

#define WC_EMPTY ((WcBytes){(const uint8_t *) "", 0})
#define WC_UNBOUNDED ((WcBytes){NULL, 0})
#define WC_EVERYTHING ((WcRange){WC_EMPTY, WC_UNBOUNDED})

static inline WcBytes
wc_bytes(const void *data, size_t len)
{
	return (WcBytes){data, len};
}

static inline uint64_t
wc_load_big_endian(const uint8_t *from)
{
	uint64_t word;

	memcpy(&word, from, sizeof(word));
	return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? __builtin_bswap64(word) : word;
}

static inline int
wc_bytes_compare(WcBytes a, WcBytes b)
{
	size_t len = WC_MIN(a.len, b.len);
	int order = 0;

	/* Most keys are short or differ early, and then a call would cost more than the comparison. */
	if (len >= sizeof(uint64_t))
	{
		uint64_t x = wc_load_big_endian(a.data);
		uint64_t y = wc_load_big_endian(b.data);

		if (x != y)
			return x < y ? -1 : 1;
		order = memcmp(a.data, b.data, len);
	}
	else
		for (size_t i = 0; i < len && order == 0; i++)
			order = a.data[i] - b.data[i];
	return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

static inline bool
wc_bytes_equal(WcBytes a, WcBytes b)
{
	return a.len == b.len && wc_bytes_compare(a, b) == 0;
}

/* Whether every byte is 1 to 127, which is text in every server encoding. */
static inline bool
wc_bytes_are_ascii(WcBytes bytes)
{
	const uint64_t ones = UINT64_C(0x0101010101010101);
	uint64_t seen = 0;
	size_t i = 0;

	/* Subtracting one sets the high bit of a zero byte. */
	for (; i + sizeof(uint64_t) <= bytes.len; i += sizeof(uint64_t))
	{
		uint64_t word;

		memcpy(&word, bytes.data + i, sizeof(word));
		seen |= word | (word - ones);
	}
	for (; i < bytes.len; i++)
		seen |= bytes.data[i] | (bytes.data[i] - 1U);
	return (seen & (ones << 7)) == 0;
}

/* Whether key sorts before a range's stop. */
static inline bool
wc_before_stop(WcBytes key, WcBytes stop)
{
	return stop.data == NULL || wc_bytes_compare(key, stop) < 0;
}

static inline bool
wc_range_contains(WcRange range, WcBytes key)
{
	return wc_bytes_compare(key, range.start) >= 0 && wc_before_stop(key, range.stop);
}

static inline bool
wc_range_is_empty(WcRange range)
{
	return !wc_before_stop(range.start, range.stop);
}

/* Whether the range holds its start and nothing else. */
static inline bool
wc_range_is_point(WcRange range)
{
	return range.stop.data != NULL && range.stop.len == range.start.len + 1 &&
		   range.stop.data[range.start.len] == 0 &&
		   memcmp(range.start.data, range.stop.data, range.start.len) == 0;
}

static inline WcRange
wc_range_intersect(WcRange a, WcRange b)
{
	if (wc_bytes_compare(b.start, a.start) > 0)
		a.start = b.start;
	if (b.stop.data != NULL && wc_before_stop(b.stop, a.stop))
		a.stop = b.stop;
	return a;
}

typedef struct WcArena WcArena;

extern WcBytes wc_bytes_copy(WcArena *arena, WcBytes bytes);

extern WcRange wc_range_copy(WcArena *arena, WcRange range);

/* The range that holds only key. Its stop is the first string after key. */
extern WcRange wc_range_point(WcArena *arena, WcBytes key);

/* The range of the strings that start with prefix. */
extern WcRange wc_range_prefix(WcArena *arena, WcBytes prefix);

#endif
