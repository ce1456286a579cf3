/*
 * The one seeded source of chance, so that a seed repeats a whole run.
 */
#ifndef WC_TEST_RANDOM_H
#define WC_TEST_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

extern void random_seed(uint64_t seed);
extern uint64_t random_bits(void);

static inline uint64_t
random_below(uint64_t limit)
{
	return random_bits() % limit;
}

static inline bool
one_in(uint64_t odds)
{
	return odds > 0 && random_below(odds) == 0;
}

#define ONE_OF(type, ...)                                                                          \
	((type[]){__VA_ARGS__}[random_below(sizeof((type[]){__VA_ARGS__}) / sizeof(type))])

#endif
