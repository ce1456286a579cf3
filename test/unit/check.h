/*
 * cmocka, with the headers that it needs first, and checks that say what went wrong.
 */
#ifndef WC_TEST_CHECK_H
#define WC_TEST_CHECK_H

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* cmocka does not declare that failing never returns. */
#define check(condition, ...)                                                                      \
	((condition) ? (void) 0 : (print_error(__VA_ARGS__), print_error("\n"), fail(), abort()))

/* A number from the environment, or else the default. */
static inline uint64_t
setting(const char *name, uint64_t fallback)
{
	const char *text = getenv(name);

	return text ? strtoull(text, NULL, 10) : fallback;
}

#endif
