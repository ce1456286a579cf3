/*
 * Growable arrays.
 */
#include "base/vector.h"

void *
wc_vector_grow(WcArena *arena, void *items, size_t *capacity, size_t needed, size_t item_size)
{
	size_t wanted = WC_MAX(needed, WC_MAX(*capacity * 2, 4));

	items = items ? wc_realloc(items, wanted * item_size) : wc_alloc(arena, wanted * item_size);
	*capacity = wanted;
	return items;
}
