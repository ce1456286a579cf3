/*
 * Samples a table in two stages, as ANALYZE does a heap: first some of the ranges of like size
 * that the storage can be cut into, then some of their rows.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/sampling.h"
#include "utils/snapmgr.h"

#include "fdw/analyze.h"
#include "fdw/estimate.h"
#include "fdw/reader.h"

/* Neighbours in a range resemble each other, so many more rows are read than kept. */
#define ROWS_READ_PER_ROW_KEPT 10
#define MAX_RANGES 10000

typedef struct Sampled
{
	HeapTuple tuple;
	int64 position;
} Sampled;

typedef struct Sample
{
	Sampled *rows;
	int count;
	int capacity;
	Size bytes;
	int64 seen;
	pg_prng_state random;
} Sample;

static void
evict(Sample *sample, int i)
{
	sample->bytes -= sample->rows[i].tuple->t_len;
	heap_freetuple(sample->rows[i].tuple);
	sample->rows[i] = sample->rows[--sample->count];
}

static int64
random_below(Sample *sample, int64 limit)
{
	return (int64) pg_prng_uint64_range(&sample->random, 0, limit - 1);
}

static void
offer(Sample *sample, TupleTableSlot *slot)
{
	int64 position = sample->seen++;

	if (sample->count == sample->capacity)
	{
		int64 victim = random_below(sample, sample->seen);

		if (victim >= sample->count)
			return;
		evict(sample, (int) victim);
	}
	sample->rows[sample->count] = (Sampled){ExecCopySlotHeapTuple(slot), position};
	sample->bytes += sample->rows[sample->count++].tuple->t_len;

	/* Values are not toasted here, so wide rows make a smaller sample, which stays uniform. */
	while (sample->bytes > (Size) maintenance_work_mem * 1024 && sample->count > 1)
	{
		evict(sample, (int) random_below(sample, sample->count));
		sample->capacity = sample->count;
	}
}

static void
offer_range(Sample *sample, WcReader *reader, WcRange rows, TupleTableSlot *slot,
			MemoryContext tuple_context)
{
	wc_reader_seek(reader, rows);
	for (;;)
	{
		MemoryContext caller = MemoryContextSwitchTo(tuple_context);
		bool found;

		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(tuple_context);
		found = wc_reader_next(reader, slot);
		MemoryContextSwitchTo(caller);
		if (!found)
			return;
		offer(sample, slot);
	}
}

static int
compare_positions(const void *a, const void *b)
{
	int64 first = ((const Sampled *) a)->position;
	int64 second = ((const Sampled *) b)->position;

	return (first > second) - (first < second);
}

static int
acquire_sample_rows(Relation relation, int elevel, HeapTuple *rows, int wanted, double *total,
					double *dead)
{
	const WcTable *table = wc_table_open(RelationGetRelid(relation), AccessShareLock);
	double share =
		ROWS_READ_PER_ROW_KEPT * (double) wanted / Max(wc_estimate_stored(table).tuples, 1);
	WcReaderOptions options = {.attrs = wc_reader_all_attrs(table)};
	WcReader *reader = wc_reader_create(table, GetActiveSnapshot(), &options);
	TupleTableSlot *slot = MakeSingleTupleTableSlot(RelationGetDescr(relation), &TTSOpsVirtual);
	MemoryContext tuple_context =
		AllocSetContextCreate(CurrentMemoryContext, "widecol sample row", ALLOCSET_DEFAULT_SIZES);
	Sample sample = {.rows = palloc(wanted * sizeof(Sampled)), .capacity = wanted};
	int ncuts = 0;
	WcBytes *cuts = share < 1 ? wc_storage_split_keys(table->storage, MAX_RANGES, &ncuts) : NULL;
	BlockSamplerData ranges;

	pg_prng_seed(&sample.random, pg_prng_uint64(&pg_global_prng_state));
	BlockSampler_Init(&ranges, ncuts + 1, (int) (Min(share, 1) * ncuts) + 1,
					  pg_prng_uint32(&sample.random));
	wc_reader_select(reader, wc_selection_create(&table->key));
	while (BlockSampler_HasMore(&ranges))
	{
		int i = (int) BlockSampler_Next(&ranges);
		WcRange range = WC_EVERYTHING;

		if (cuts != NULL)
			range = (WcRange){i > 0 ? cuts[i - 1] : WC_EMPTY, i < ncuts ? cuts[i] : WC_UNBOUNDED};
		offer_range(&sample, reader, range, slot, tuple_context);
	}
	ExecDropSingleTupleTableSlot(slot);

	/* The correlation of a column is taken from the order of the sample. */
	qsort(sample.rows, sample.count, sizeof(Sampled), compare_positions);
	for (int i = 0; i < sample.count; i++)
		rows[i] = sample.rows[i].tuple;

	*total = (double) sample.seen * (ncuts + 1) / ranges.m;
	*dead = 0;
	ereport(elevel, errmsg("\"%s\": read %d of %d key ranges, containing %lld rows; %d rows in "
						   "sample, %.0f estimated total rows",
						   table->name, ranges.m, ncuts + 1, (long long) sample.seen, sample.count,
						   *total));
	return sample.count;
}

static bool
analyze_foreign_table(Relation relation, AcquireSampleRowsFunc *acquire, BlockNumber *pages)
{
	const WcTable *table = wc_table_open(RelationGetRelid(relation), AccessShareLock);

	*acquire = acquire_sample_rows;
	*pages = wc_estimate_pages(wc_estimate_stored(table).cells);
	return true;
}

void
wc_analyze_add_callbacks(FdwRoutine *routine)
{
	routine->AnalyzeForeignTable = analyze_foreign_table;
}
