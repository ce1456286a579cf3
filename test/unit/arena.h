/*
 * The arenas of base/host.h. Each allocation is one malloc(), so AddressSanitizer sees them all.
 */
#ifndef WC_TEST_ARENA_H
#define WC_TEST_ARENA_H

#include "base/host.h"

/* Memory that calls release when it is freed. */
extern void *arena_alloc_resource(WcArena *arena, size_t size, void (*release)(void *memory));

/* What the arena and those below it hold. */
extern size_t arena_bytes(const WcArena *arena);

#endif
