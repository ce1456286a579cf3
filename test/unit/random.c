/*
 * A hashed counter.
 */
#include "random.h"

#include "base/coding.h"

static uint8_t state[16];

void
random_seed(uint64_t seed)
{
	wc_store64(state, seed);
	wc_store64(state + 8, 0);
}

uint64_t
random_bits(void)
{
	wc_store64(state + 8, wc_load64(state + 8) + 1);
	return wc_hash(wc_bytes(state, sizeof(state)));
}
