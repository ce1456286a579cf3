/*
 * An open-addressed table of 128-bit digests, in scratch space. A table that gets half full is
 * followed there by one of twice the size. An all-zero digest marks a free slot.
 */
#include "postgres.h"

#include <xxhash.h>

#include "miscadmin.h"

#include "fdw/scratch.h"
#include "fdw/seen.h"

#define FIRST_CAPACITY 16

typedef XXH128_hash_t Digest;

struct WcSeen
{
	WcScratch *scratch;
	uint64 first_slot;
	uint64 capacity; /* a power of two */
	uint64 count;
};

WcSeen *
wc_seen_create(EState *estate)
{
	WcSeen *seen = MemoryContextAlloc(estate->es_query_cxt, sizeof(WcSeen));

	*seen = (WcSeen){.scratch = wc_scratch_create(estate), .capacity = FIRST_CAPACITY};
	return seen;
}

static Digest
digest_of(const WcRowId *id)
{
	Digest row = XXH3_128bits(id->row.data, id->row.len);
	Digest qualifier = XXH3_128bits(id->qualifier.data, id->qualifier.len);
	uint64 parts[] = {
		row.low64, row.high64, qualifier.low64, qualifier.high64, (uintptr_t) id->family, id->ts};
	Digest digest = XXH3_128bits(parts, sizeof(parts));

	digest.high64 |= 1;
	return digest;
}

/* Whether the slot is in use. */
static bool
read_slot(WcSeen *seen, uint64 slot, Digest *digest)
{
	wc_scratch_read(seen->scratch, slot * sizeof(Digest), digest, sizeof(Digest));
	return digest->high64 != 0;
}

/* Gives the slot that holds the digest, or else the free one where it belongs. */
static bool
find_slot(WcSeen *seen, Digest digest, uint64 *slot)
{
	for (uint64 i = digest.low64;; i++)
	{
		Digest other;

		*slot = seen->first_slot + (i & (seen->capacity - 1));
		if (!read_slot(seen, *slot, &other))
			return false;
		if (XXH128_isEqual(other, digest))
			return true;
	}
}

static void
insert(WcSeen *seen, Digest digest)
{
	uint64 slot;

	if (find_slot(seen, digest, &slot))
		return;
	wc_scratch_write(seen->scratch, slot * sizeof(Digest), &digest, sizeof(Digest));
	seen->count++;
}

static void
grow(WcSeen *seen)
{
	uint64 old_first_slot = seen->first_slot;

	seen->first_slot += seen->capacity;
	seen->capacity *= 2;
	seen->count = 0;
	for (uint64 slot = old_first_slot; slot < seen->first_slot; slot++)
	{
		Digest digest;

		CHECK_FOR_INTERRUPTS();
		if (read_slot(seen, slot, &digest))
			insert(seen, digest);
	}
}

void
wc_seen_add(WcSeen *seen, const WcRowId *id)
{
	if (seen->count * 2 >= seen->capacity)
		grow(seen);
	insert(seen, digest_of(id));
}

bool
wc_seen_contains(WcSeen *seen, const WcRowId *id)
{
	uint64 slot;

	return find_slot(seen, digest_of(id), &slot);
}
