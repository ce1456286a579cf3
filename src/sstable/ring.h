/*
 * The cache of checked and decompressed chunks that all processes share.
 *
 * It is a ring that is overwritten oldest first. Readers take no lock: they copy a chunk out and
 * then see whether the ring has come round to it meanwhile. Files never change, and the ids of
 * those that can be read are never reused, so nothing is ever invalidated.
 */
#ifndef WC_SSTABLE_RING_H
#define WC_SSTABLE_RING_H

#include "base/coding.h"

typedef struct WcRing WcRing;

/* Takes wc_ring_size() bytes of memory, most of which it leaves untouched until they are used. */
extern size_t wc_ring_size(size_t capacity);
extern WcRing *wc_ring_init(void *memory, size_t capacity);

extern size_t wc_ring_capacity(const WcRing *ring);

/*
 * Replaces the contents of out with up to len bytes of a chunk from start on, and reserves slack
 * more. False if the chunk is not there.
 */
extern bool wc_ring_get(WcRing *ring, const WcFileId *file, uint64_t offset, size_t start,
						size_t len, WcBuffer *out, size_t slack);

/* Leaves out a chunk that is too large to be worth its room. */
extern void wc_ring_put(WcRing *ring, const WcFileId *file, uint64_t offset, WcBytes bytes);

#endif
