/*
 * Row marks. Only a ctid reaches FOR UPDATE or a recheck from a scan, and a row key does not fit in
 * one. So the scan appends each row's identity to scratch space, and the ctid is its offset there.
 */
#include "postgres.h"

#include "catalog/pg_inherits.h"
#include "executor/executor.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "fdw/locker.h"
#include "fdw/rowid.h"
#include "fdw/scratch.h"

/* The low bits of an offset, which go in the item number. Item 0 would be invalid. */
#define ITEM_BITS 15
#define ITEM_MASK ((1 << ITEM_BITS) - 1)

struct WcRowIds
{
	WcScratch *scratch;
	StringInfoData tail; /* the newest entries, which are not yet in scratch space */
	uint64 tail_offset;
	WcLocker locker;
	MemoryContext row_context;
};

/* The bytes of the row key and of the qualifier follow it. */
typedef struct Entry
{
	const WcFamily *family;
	int64 ts;
	uint32 row_len;
	uint32 qualifier_len;
} Entry;

RowMarkType
wc_rowid_mark_type(RangeTblEntry *rte, LockClauseStrength strength)
{
	/* Row locks have one strength. */
	if (strength != LCS_NONE)
		return ROW_MARK_EXCLUSIVE;

	/*
	 * A row that is only joined can travel in the plan as a copy. But a child's copy has its
	 * parent's columns, and a recheck would take them for the child's, whose order may differ.
	 */
	return has_superclass(rte->relid) ? ROW_MARK_REFERENCE : ROW_MARK_COPY;
}

WcRowIds *
wc_rowid_begin(ForeignScanState *node, const Bitmapset *attrs)
{
	EState *estate = node->ss.ps.state;
	ExecRowMark *mark = ExecFindRowMark(estate, ((Scan *) node->ss.ps.plan)->scanrelid, true);

	if (mark == NULL || mark->markType == ROW_MARK_COPY)
		return NULL;
	if (mark->ermExtra != NULL)
		return mark->ermExtra;

	/* A recheck shares its parent's row marks, but ends sooner. */
	while (estate->es_epq_active != NULL)
		estate = estate->es_epq_active->parentestate;

	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
	WcRowIds *ids = palloc0(sizeof(WcRowIds));

	ids->scratch = wc_scratch_create(estate);
	initStringInfo(&ids->tail);
	ids->locker =
		wc_locker_begin(wc_table_open(mark->relid, AccessShareLock), estate, NIL, bms_copy(attrs));
	ids->row_context = CreateExprContext(estate)->ecxt_per_tuple_memory;
	MemoryContextSwitchTo(caller);
	return mark->ermExtra = ids;
}

ItemPointerData
wc_rowid_assign(WcRowIds *ids, const WcRowId *id)
{
	Entry entry = {id->family, id->ts, id->row.len, id->family != NULL ? id->qualifier.len : 0};
	uint64 offset = ids->tail_offset + ids->tail.len;
	ItemPointerData ctid;

	if (ids->tail.len >= BLCKSZ)
	{
		wc_scratch_write(ids->scratch, ids->tail_offset, ids->tail.data, ids->tail.len);
		ids->tail_offset = offset;
		resetStringInfo(&ids->tail);
	}
	appendBinaryStringInfo(&ids->tail, (const char *) &entry, sizeof(entry));
	appendBinaryStringInfo(&ids->tail, (const char *) id->row.data, (int) entry.row_len);
	if (entry.qualifier_len > 0)
		appendBinaryStringInfo(&ids->tail, (const char *) id->qualifier.data,
							   (int) entry.qualifier_len);
	ItemPointerSet(&ctid, offset >> ITEM_BITS, (offset & ITEM_MASK) + 1);
	return ctid;
}

static void
read_bytes(WcRowIds *ids, uint64 offset, void *data, size_t len)
{
	if (offset >= ids->tail_offset)
		memcpy(data, ids->tail.data + (offset - ids->tail_offset), len);
	else
		wc_scratch_read(ids->scratch, offset, data, len);
}

static WcRowId
look_up(WcRowIds *ids, ItemPointer ctid)
{
	uint64 offset = ((uint64) ItemPointerGetBlockNumber(ctid) << ITEM_BITS) +
					ItemPointerGetOffsetNumber(ctid) - 1;
	Entry entry;

	read_bytes(ids, offset, &entry, sizeof(entry));

	size_t len = entry.row_len + entry.qualifier_len;
	char *bytes = palloc(len);

	read_bytes(ids, offset + sizeof(entry), bytes, len);
	return (WcRowId){wc_bytes(bytes, entry.row_len), entry.family,
					 wc_bytes(bytes + entry.row_len, entry.qualifier_len), entry.ts};
}

void
wc_rowid_refetch(EState *estate, ExecRowMark *mark, Datum ctid, TupleTableSlot *slot, bool *updated)
{
	WcRowIds *ids = mark->ermExtra;
	ItemPointerData tid = *(ItemPointer) DatumGetPointer(ctid);

	MemoryContextReset(ids->row_context);

	MemoryContext caller = MemoryContextSwitchTo(ids->row_context);
	WcRowId id = look_up(ids, &tid);
	WcLockResult result = mark->markType == ROW_MARK_REFERENCE
							  ? WC_LOCK_UNCHANGED
							  : wc_locker_lock(&ids->locker, &id, mark->waitPolicy);

	/* An unchanged row is fetched too, in case another relation's row causes a recheck. */
	if ((result == WC_LOCK_UNCHANGED || result == WC_LOCK_RECHECK) &&
		wc_locker_fetch(&ids->locker, &id, slot))
	{
		slot->tts_tid = tid;
		*updated = result == WC_LOCK_RECHECK;
	}
	else if (result == WC_LOCK_CONFLICT)
		wc_locker_fail_to_serialize(false);
	MemoryContextSwitchTo(caller);
}
