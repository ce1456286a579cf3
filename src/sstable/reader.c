/*
 * The cursor holds one key block and one value page of each stream. It remembers its place in the
 * index by number and asks the cache again for each block, so the cache may evict at any time.
 */
#include "sstable/reader.h"

#include "sstable/block.h"
#include "sstable/bloom.h"

/* A longer value has a page to itself, and goes to the buffer that all cursors share. */
#define LARGE_VALUE ((size_t) 256 * 1024)

typedef struct Place
{
	uint32_t partition;
	uint32_t entry;
} Place;

typedef struct Page
{
	WcSlice values;   /* empty if none is loaded */
	WcNumbers starts; /* of each value, and the end of the last */
	WcBuffer bytes;
} Page;

typedef struct Reader
{
	WcCursor cursor;
	WcReadContext *context;
	WcSstableSource source;

	bool loaded;
	Place place;
	WcBuffer block_bytes;
	WcBlock block;
	bool uniform; /* the block's entries differ only in their timestamps */
	Page pages[WC_STREAMS];

	uint32_t row;
	uint32_t column;
	uint32_t row_end; /* the column after the row's last */
	WcSlice cells;    /* of the column */
	uint32_t cell;

	WcKeyCopy left; /* the key that the last block ended on */
} Reader;

static inline void
read_origin(Reader *reader, uint32_t index)
{
	const WcBlock *block = &reader->block;
	WcCell *cell = &reader->cursor.cell;
	uint64_t kind = wc_packed_get(&block->kinds, index);
	uint64_t writer = wc_packed_get(&block->writers, index);

	if (kind > WC_CELL_LOST)
		wc_file_damaged(block->file, "an entry is of an unknown kind");
	cell->kind = (WcCellKind) kind;
	cell->seq = wc_packed_get(&block->seqs, index) + reader->source.seq_shift;
	cell->writer = writer == WC_WRITER_SETTLED ? reader->source.writer : writer;
}

static inline void
enter_cell(Reader *reader, uint32_t index)
{
	reader->cell = index;
	reader->cursor.cell.ts = (int64_t) wc_packed_get(&reader->block.timestamps, index);
	if (!reader->uniform)
		read_origin(reader, index);
}

static inline void
enter_column(Reader *reader, uint32_t column)
{
	reader->column = column;
	reader->cells = wc_block_cells(&reader->block, column);
	wc_block_name(&reader->block, column, &reader->cursor.cell.key);
	enter_cell(reader, reader->cells.first);
}

/* Returns the row's first column. */
static inline uint32_t
enter_row(Reader *reader, uint32_t row)
{
	WcSlice columns = wc_block_columns(&reader->block, row);

	reader->row = row;
	reader->row_end = columns.end;
	reader->cursor.cell.key.row = wc_strings_get(&reader->block.rows, row, reader->block.file);
	reader->cursor.step = WC_STEP_ROW;
	return columns.first;
}

static void
jump_to_column(Reader *reader, uint32_t column)
{
	enter_row(reader, wc_packed_floor(&reader->block.first_columns, reader->block.nrows, column));
	enter_column(reader, column);
	read_origin(reader, reader->cell);
}

static bool
is_constant(const WcPacked *packed)
{
	return packed->width == 0 && packed->slope == 0;
}

static bool
load_block(Reader *reader, const WcSstable *sstable, Place place, WcExtent extent)
{
	WcBlock *block = &reader->block;

	if (reader->loaded && reader->place.partition == place.partition &&
		reader->place.entry == place.entry)
		return true;

	reader->loaded = false;
	if (!wc_chunk_read(reader->context, &sstable->file, extent, &reader->block_bytes))
		return false;
	wc_block_read(block, wc_buffer_bytes(&reader->block_bytes), &reader->source.ref.id);
	reader->uniform =
		is_constant(&block->kinds) && is_constant(&block->seqs) && is_constant(&block->writers);
	for (int i = 0; i < WC_STREAMS; i++)
		reader->pages[i].values = (WcSlice){0, 0};
	reader->place = place;
	reader->loaded = true;
	reader->context->stats.blocks_read++;
	return true;
}

/*
 * Loads the nearest block that concerns the time range, starting at place and moving by direction,
 * 1 or -1. The entry may lie one outside its partition on the side that the move leaves by.
 */
static bool
load_nearest(Reader *reader, const WcSstable *sstable, Place place, int direction)
{
	const WcSstableSource *source = &reader->source;

	for (bool first = true; place.partition < sstable->top.count; first = false)
	{
		const WcIndex *index;

		/* Looking the file up again keeps it from being evicted by its own partitions. */
		wc_check_interrupts();
		if (!first)
			sstable = wc_cache_sstable(reader->context, &source->ref);
		index = sstable ? wc_cache_partition(reader->context, sstable, place.partition) : NULL;
		if (index == NULL)
			return false;

		if (!first)
			place.entry = direction > 0 ? 0 : index->count - 1;
		for (; place.entry < index->count; place.entry += (uint32_t) direction)
		{
			if (wc_index_overlaps(index, place.entry, source->min_ts, source->max_ts))
				return load_block(reader, sstable, place, wc_index_extent(index, place.entry));
			reader->context->stats.blocks_skipped++;
		}
		place.partition += (uint32_t) direction;
	}
	return false;
}

static bool
load_neighbour(Reader *reader, int direction)
{
	const WcSstable *sstable = wc_cache_sstable(reader->context, &reader->source.ref);
	Place place = {reader->place.partition, reader->place.entry + (uint32_t) direction};

	return sstable != NULL && load_nearest(reader, sstable, place, direction);
}

/* Loads the block in which a seek starts looking. */
static bool
load_for_key(Reader *reader, const WcColumnKey *key, WcSeek mode)
{
	const WcSstable *sstable = wc_cache_sstable(reader->context, &reader->source.ref);
	bool backward = mode == WC_SEEK_BEFORE;
	const WcIndex *index;
	Place place;

	if (sstable == NULL)
		return false;
	place.partition = key ? wc_index_find(&sstable->top, key, mode) : sstable->top.count;
	if (place.partition == sstable->top.count)
	{
		if (!backward)
			return false;
		place.partition--;
	}

	index = wc_cache_partition(reader->context, sstable, place.partition);
	if (index == NULL)
		return false;
	place.entry = key ? wc_index_find(index, key, mode) : index->count;
	place.entry = WC_MIN(place.entry, index->count - 1);
	return load_nearest(reader, wc_cache_sstable(reader->context, &reader->source.ref), place,
						backward ? -1 : 1);
}

static void
seek(WcCursor *cursor, const WcColumnKey *key, WcSeek mode)
{
	Reader *reader = (Reader *) cursor;
	uint32_t column = 0;
	bool found = false;

	/* A key strictly inside the block that is held needs no index. */
	if (reader->loaded && key != NULL && reader->source.min_ts == WC_TS_MIN &&
		reader->source.max_ts == WC_TS_END)
	{
		column = wc_block_find(&reader->block, key, mode);
		found = column > 0 && column < reader->block.ncolumns;
	}

	cursor->step = WC_STEP_END;
	if (!found)
	{
		if (!load_for_key(reader, key, mode))
			return;
		column = key ? wc_block_find(&reader->block, key, mode) : reader->block.ncolumns;
	}

	if (mode != WC_SEEK_BEFORE)
	{
		if (column == reader->block.ncolumns)
			wc_file_damaged(reader->block.file, "a block disagrees with the index");
		jump_to_column(reader, column);
	}
	else if (column > 0)
		jump_to_column(reader, column - 1);
	else if (load_neighbour(reader, -1))
		jump_to_column(reader, reader->block.ncolumns - 1);
}

static void
leave_block(Reader *reader, WcStep step)
{
	WcCursor *cursor = &reader->cursor;
	const WcColumnKey *left = &reader->left.key;

	wc_key_copy(&reader->left, &cursor->cell.key);
	cursor->step = WC_STEP_END;
	if (!load_neighbour(reader, 1))
		return;
	jump_to_column(reader, 0);

	/* What is being skipped goes on here, and perhaps through many more blocks. */
	if (wc_step_between(left, &cursor->cell.key) < step)
	{
		WcColumnKey target = step == WC_STEP_ROW ? wc_row_end(left->row) : *left;

		seek(cursor, &target, WC_SEEK_AFTER);
		if (cursor->step == WC_STEP_END)
			return;
	}
	cursor->step = wc_step_between(left, &cursor->cell.key);
}

static void
advance(WcCursor *cursor, WcStep step)
{
	Reader *reader = (Reader *) cursor;

	if (step == WC_STEP_CELL && reader->cell + 1 < reader->cells.end)
	{
		cursor->step = WC_STEP_CELL;
		enter_cell(reader, reader->cell + 1);
	}
	else if (step != WC_STEP_ROW && reader->column + 1 < reader->row_end)
	{
		cursor->step = WC_STEP_COLUMN;
		enter_column(reader, reader->column + 1);
	}
	else if (reader->row + 1 < reader->block.nrows)
		enter_column(reader, enter_row(reader, reader->row + 1));
	else
		leave_block(reader, step);
}

/* Reads the page that holds a value, and returns which values it has; none if it cannot. */
static WcSlice
read_page(Reader *reader, const WcValueStream *stream, uint32_t index, WcBuffer *out)
{
	const WcSstable *sstable = wc_cache_sstable(reader->context, &reader->source.ref);
	uint32_t page = wc_packed_floor(&stream->first_values, stream->npages, index);
	WcSlice values = {0, 0};
	WcExtent extent;

	if (stream->npages > 0)
		values = wc_block_slice(&reader->block, &stream->first_values, page, stream->nvalues);
	if (index < values.first || index >= values.end)
		wc_file_damaged(reader->block.file, "a value has no page");

	extent = (WcExtent){wc_packed_get(&stream->offsets, page), wc_packed_get(&stream->sizes, page)};
	if (sstable == NULL || !wc_chunk_read(reader->context, &sstable->file, extent, out))
		return (WcSlice){0, 0};
	reader->context->stats.value_pages_read++;
	return values;
}

static WcBytes
value_in_page(const Page *page, uint32_t index)
{
	const uint64_t *start = &page->starts.items[index - page->values.first];

	return wc_bytes(page->bytes.data + start[0], start[1] - start[0]);
}

static WcBytes
load_value(Reader *reader, WcStream which, uint32_t index)
{
	const WcValueStream *stream = &reader->block.streams[which];
	WcBuffer *large = &reader->context->large_value;
	Page *page = &reader->pages[which];
	uint64_t total = 0;
	WcSlice values;

	if (index >= stream->nvalues)
		wc_file_damaged(reader->block.file, "an entry has no value");
	if (wc_packed_get(&stream->lengths, index) == 0)
		return WC_EMPTY;
	if (wc_packed_get(&stream->lengths, index) > LARGE_VALUE)
		return read_page(reader, stream, index, large).end > 0 ? wc_buffer_bytes(large) : WC_EMPTY;

	page->values = (WcSlice){0, 0};
	values = read_page(reader, stream, index, &page->bytes);
	if (values.end == 0)
		return WC_EMPTY;

	wc_vector_reserve(reader->context->arena, &page->starts, values.end - values.first + 1U);
	page->starts.items[0] = 0;
	for (uint32_t i = values.first; i < values.end; i++)
	{
		total += (uint32_t) wc_packed_get(&stream->lengths, i);
		page->starts.items[i - values.first + 1] = total;
	}
	if (total != page->bytes.len)
		wc_file_damaged(reader->block.file, "a page disagrees with its block");
	page->values = values;
	return value_in_page(page, index);
}

static WcBytes
value(WcCursor *cursor)
{
	Reader *reader = (Reader *) cursor;
	bool newest = reader->cell == reader->cells.first;
	WcStream which = newest ? WC_STREAM_NEWEST : WC_STREAM_HISTORY;
	uint32_t index = newest ? reader->column : reader->cell - reader->column - 1;
	const Page *page = &reader->pages[which];
	WcBytes bytes = index >= page->values.first && index < page->values.end
						? value_in_page(page, index)
						: load_value(reader, which, index);

	if (cursor->cell.kind != WC_CELL_PUT && bytes.len != WC_SPAN_SIZE && !reader->context->problem)
		wc_file_damaged(reader->block.file, "a delete has no time range");
	return bytes;
}

WcCursor *
wc_sstable_cursor_create(WcReadContext *context)
{
	Reader *reader = wc_alloc_zero(context->arena, sizeof(*reader));

	reader->cursor = (WcCursor){.seek = seek, .advance = advance, .value = value};
	reader->context = context;
	reader->block_bytes.arena = context->arena;
	for (int i = 0; i < WC_STREAMS; i++)
		reader->pages[i].bytes.arena = context->arena;
	wc_key_copy_init(&reader->left, context->arena);
	return &reader->cursor;
}

bool
wc_sstable_cursor_holds(const WcCursor *cursor, const WcFileId *id)
{
	return memcmp(&((const Reader *) cursor)->source.ref.id, id, sizeof(*id)) == 0;
}

void
wc_sstable_cursor_open(WcCursor *cursor, const WcSstableSource *source)
{
	Reader *reader = (Reader *) cursor;

	if (!wc_sstable_cursor_holds(cursor, &source->ref.id))
		reader->loaded = false;
	reader->source = *source;
	cursor->step = WC_STEP_END;
}

bool
wc_sstable_may_contain(WcReadContext *context, const WcSstableRef *ref, WcBytes row, uint64_t hash)
{
	const WcSstable *sstable = wc_cache_sstable(context, ref);
	WcColumnKey key = wc_row_start(row);
	const WcIndex *index;
	uint32_t partition;

	if (sstable == NULL)
		return false;
	partition = wc_index_find(&sstable->top, &key, WC_SEEK_FROM);
	if (partition == sstable->top.count)
		return false;
	index = wc_cache_partition(context, sstable, partition);
	return index != NULL && wc_bloom_may_contain(index->filter, hash);
}

WcBytes
wc_sstable_row_near(WcReadContext *context, const WcSstableRef *ref, double fraction)
{
	const WcSstable *sstable = wc_cache_sstable(context, ref);
	uint64_t offset = (uint64_t) (fraction * (double) ref->size);
	const WcIndex *index;
	uint32_t partition;

	if (sstable == NULL)
		return WC_UNBOUNDED;

	/* A partition follows the blocks that it lists. */
	partition = wc_packed_floor(&sstable->top.fields[WC_INDEX_OFFSET], sstable->top.count, offset);
	if (wc_index_extent(&sstable->top, partition).offset < offset)
		partition = WC_MIN(partition + 1, sstable->top.count - 1);

	index = wc_cache_partition(context, sstable, partition);
	if (index == NULL)
		return WC_UNBOUNDED;
	return wc_strings_get(&index->rows,
						  wc_packed_floor(&index->fields[WC_INDEX_OFFSET], index->count, offset),
						  index->file);
}
