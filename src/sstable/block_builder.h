/*
 * Writes key blocks and their value pages. The layout is in sstable/block.h.
 */
#ifndef WC_SSTABLE_BLOCK_BUILDER_H
#define WC_SSTABLE_BLOCK_BUILDER_H

#include "sstable/block.h"

typedef struct WcSstableOptions
{
	WcCompression compression;
	uint32_t block_cells;      /* a block ends at the next row once it has this many entries */
	uint32_t page_bytes;       /* of values, before compression */
	uint32_t partition_blocks; /* under one part of the index */
} WcSstableOptions;

typedef struct WcBlockBuilder WcBlockBuilder;

extern WcBlockBuilder *wc_block_builder_create(WcArena *arena, WcChunkWriter *chunks,
											   const WcSstableOptions *options);

/* The step is the boundary since the entry before; it is WC_STEP_ROW for a block's first. */
extern void wc_block_builder_add(WcBlockBuilder *builder, const WcCell *cell, WcBytes value,
								 WcStep step);

/* Whether to end the block before an entry that lies across the given boundary. */
extern bool wc_block_builder_full(const WcBlockBuilder *builder, WcStep step);

/* Valid until the builder changes. The block must not be empty. */
extern WcColumnKey wc_block_builder_last_key(const WcBlockBuilder *builder);

/* Writes the block, which ends at the given boundary, and starts an empty one. */
extern WcExtent wc_block_builder_finish(WcBlockBuilder *builder, WcStep step);

#endif
