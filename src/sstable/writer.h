/*
 * Writes an sstable: an immutable file of one family's entries, in order.
 *
 *   file:   { { value pages, key block }..., index partition }... | top index | footer
 *   footer: u64 magic | u64 format version | u64 offset, u64 size of the top index
 *
 * Every part is a chunk (sstable/chunk.h), the footer too, so every byte is under a checksum.
 */
#ifndef WC_SSTABLE_WRITER_H
#define WC_SSTABLE_WRITER_H

#include "sstable/block_builder.h"

#define WC_SSTABLE_MAGIC UINT64_C(0x1A6C6F6365646977) /* "widecol" and Ctrl-Z */
#define WC_SSTABLE_VERSION 1
#define WC_SSTABLE_FOOTER 32

/* What the manifest keeps of a file, so that most reads need not open it. */
typedef struct WcSstableInfo
{
	uint64_t size;
	uint64_t rows;
	uint64_t columns;
	uint64_t last_writer; /* the highest of the entries' writers */
	WcCellSummary summary;
	WcBytes first_row;
	WcBytes last_row;
} WcSstableInfo;

typedef struct WcSstableWriter WcSstableWriter;

extern WcSstableWriter *wc_sstable_writer_create(WcArena *arena, WcFile *file,
												 const WcSstableOptions *options);

/* The step is the boundary since the entry before, and WC_STEP_ROW for the first. */
extern void wc_sstable_writer_add(WcSstableWriter *writer, const WcCell *cell, WcBytes value,
								  WcStep step);

/* Needs at least one entry. Does not sync the file. The result points into the writer's arena. */
extern WcSstableInfo wc_sstable_writer_finish(WcSstableWriter *writer);

#endif
