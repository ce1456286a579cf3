/*
 * A Bloom filter on row keys in which each key touches one 64-byte line. About 1% of absent keys
 * pass it.
 */
#ifndef WC_SSTABLE_BLOOM_H
#define WC_SSTABLE_BLOOM_H

#include "base/coding.h"

/* Takes the wc_hash() of each key, and appends the filter as a string. */
extern void wc_bloom_write(WcBuffer *out, const WcNumbers *hashes);

/* Adds to a filter whose size is a multiple of 64. */
extern void wc_bloom_add(uint8_t *filter, size_t size, uint64_t hash);

extern bool wc_bloom_may_contain(WcBytes filter, uint64_t hash);

#endif
