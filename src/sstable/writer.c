/*
 * Cuts a stream of entries into blocks and partitions, and indexes them.
 */
#include "sstable/writer.h"

#include "sstable/index.h"

/* Long keys and narrow rows end a partition early, to keep it quick to load. */
#define PARTITION_BYTES 16384
#define MIN_PARTITION_BLOCKS 8

struct WcSstableWriter
{
	WcArena *arena;
	WcSstableOptions options;
	WcChunkWriter chunks;
	WcBlockBuilder *block;
	WcIndexBuilder partition;
	WcIndexBuilder top;
	WcCellSummary block_summary;
	WcCellSummary partition_summary;
	WcKeyCopy last_key; /* of the last finished block */
	WcBuffer scratch;
	WcSstableInfo info;
};

WcSstableWriter *
wc_sstable_writer_create(WcArena *arena, WcFile *file, const WcSstableOptions *options)
{
	WcSstableWriter *writer = wc_alloc(arena, sizeof(*writer));

	*writer = (WcSstableWriter){
		.arena = arena,
		.options = *options,
		.chunks = {.file = file, .pending.arena = arena},
		.block_summary = WC_NO_CELLS,
		.partition_summary = WC_NO_CELLS,
		.scratch.arena = arena,
		.info.summary = WC_NO_CELLS,
	};
	writer->block = wc_block_builder_create(arena, &writer->chunks, options);
	wc_index_builder_init(&writer->partition, arena);
	wc_index_builder_init(&writer->top, arena);
	wc_key_copy_init(&writer->last_key, arena);
	return writer;
}

static WcExtent
write_index(WcSstableWriter *writer, WcIndexBuilder *index)
{
	writer->scratch.len = 0;
	wc_index_write(&writer->scratch, index);
	return wc_chunk_write(&writer->chunks, wc_buffer_bytes(&writer->scratch),
						  writer->options.compression);
}

static void
finish_partition(WcSstableWriter *writer)
{
	WcExtent extent = write_index(writer, &writer->partition);

	wc_index_add(&writer->top, &writer->last_key.key, extent, &writer->partition_summary);
	wc_summary_merge(&writer->info.summary, &writer->partition_summary);
	writer->partition_summary = WC_NO_CELLS;
}

static bool
partition_full(const WcSstableWriter *writer)
{
	const WcIndexBuilder *partition = &writer->partition;
	size_t blocks = partition->rows.starts.count;
	size_t bytes =
		partition->rows.bytes.len + partition->qualifiers.bytes.len + partition->row_hashes.count;

	return blocks >= writer->options.partition_blocks ||
		   (blocks >= MIN_PARTITION_BLOCKS && bytes >= PARTITION_BYTES);
}

static void
finish_block(WcSstableWriter *writer, WcStep step)
{
	WcColumnKey last_key = wc_block_builder_last_key(writer->block);
	WcExtent extent;

	wc_key_copy(&writer->last_key, &last_key);
	extent = wc_block_builder_finish(writer->block, step);
	wc_index_add(&writer->partition, &writer->last_key.key, extent, &writer->block_summary);
	wc_summary_merge(&writer->partition_summary, &writer->block_summary);
	writer->block_summary = WC_NO_CELLS;
}

void
wc_sstable_writer_add(WcSstableWriter *writer, const WcCell *cell, WcBytes value, WcStep step)
{
	if (step == WC_STEP_ROW && writer->info.rows++ == 0)
		writer->info.first_row = wc_bytes_copy(writer->arena, cell->key.row);
	if (step != WC_STEP_CELL)
		writer->info.columns++;
	writer->info.last_writer = WC_MAX(writer->info.last_writer, cell->writer);

	if (wc_block_builder_full(writer->block, step))
	{
		finish_block(writer, step);
		if (partition_full(writer))
			finish_partition(writer);

		/* A block names its first row and column even if they began in the one before. */
		step = WC_STEP_ROW;
	}
	if (step == WC_STEP_ROW)
		wc_vector_push(writer->arena, &writer->partition.row_hashes, wc_hash(cell->key.row));
	wc_block_builder_add(writer->block, cell, value, step);
	wc_summary_add(&writer->block_summary, cell->kind, wc_cell_span(cell->kind, cell->ts, value));
}

WcSstableInfo
wc_sstable_writer_finish(WcSstableWriter *writer)
{
	uint8_t footer[WC_SSTABLE_FOOTER];
	WcExtent top;

	finish_block(writer, WC_STEP_END);
	finish_partition(writer);
	top = write_index(writer, &writer->top);

	wc_store64(footer, WC_SSTABLE_MAGIC);
	wc_store64(footer + 8, WC_SSTABLE_VERSION);
	wc_store64(footer + 16, top.offset);
	wc_store64(footer + 24, top.size);
	wc_chunk_write(&writer->chunks, wc_bytes(footer, sizeof(footer)), WC_COMPRESSION_NONE);
	wc_chunk_flush(&writer->chunks);

	writer->info.size = writer->chunks.written;
	writer->info.last_row = writer->last_key.key.row;
	return writer->info;
}
