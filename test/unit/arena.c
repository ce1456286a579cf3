/*
 * An arena is a ring of blocks, and a block of its parent. The parent may be NULL.
 */
#include "arena.h"

#include "host.h"

typedef struct Block Block;

struct Block
{
	Block *previous;
	Block *next;
	size_t size;
	void (*release)(void *memory);
};

struct WcArena
{
	Block ring;
};

static WcArena parentless = {{&parentless.ring, &parentless.ring, 0, NULL}};

static void *
link_block(Block *block)
{
	block->previous->next = block->next->previous = block;
	return block + 1;
}

void *
arena_alloc_resource(WcArena *arena, size_t size, void (*release)(void *memory))
{
	Block *block;

	host_call(CALL_MEMORY);
	block = malloc(sizeof(Block) + size);
	check(block != NULL, "out of memory");
	*block = (Block){&arena->ring, arena->ring.next, size, release};
	return link_block(block);
}

void *
wc_alloc(WcArena *arena, size_t size)
{
	return arena_alloc_resource(arena, size, NULL);
}

void *
wc_realloc(void *memory, size_t size)
{
	Block *block;

	host_call(CALL_MEMORY);
	block = realloc((Block *) memory - 1, sizeof(Block) + size);
	check(block != NULL, "out of memory");
	block->size = size;
	return link_block(block);
}

void
wc_free(void *memory)
{
	Block *block = (Block *) memory - 1;

	if (block->release != NULL)
		block->release(memory);
	block->previous->next = block->next;
	block->next->previous = block->previous;
	free(block);
}

static void
empty_arena(void *memory)
{
	WcArena *arena = memory;

	for (Block *block = arena->ring.next, *next; block != &arena->ring; block = next)
	{
		next = block->next;
		wc_free(block + 1);
	}
}

WcArena *
wc_arena_create(WcArena *parent)
{
	WcArena *arena =
		arena_alloc_resource(parent ? parent : &parentless, sizeof(*arena), empty_arena);

	arena->ring = (Block){&arena->ring, &arena->ring, 0, NULL};
	return arena;
}

void
wc_arena_destroy(WcArena *arena)
{
	wc_free(arena);
}

size_t
arena_bytes(const WcArena *arena)
{
	size_t bytes = 0;

	for (const Block *block = arena->ring.next; block != &arena->ring; block = block->next)
		bytes += block->size +
				 (block->release == empty_arena ? arena_bytes((const WcArena *) (block + 1)) : 0);
	return bytes;
}
