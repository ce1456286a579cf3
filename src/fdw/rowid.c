/*
 * SELECT ... FOR UPDATE. Only a ctid reaches LockRows from a scan, and a row key does not fit in
 * one. So the scan appends each row's identity to scratch space, and the ctid is its offset there.
 */
#include "postgres.h"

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
	uint64 end;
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
	/* Row locks have one strength. A row that is only joined travels in the plan as a copy. */
	return strength == LCS_NONE ? ROW_MARK_COPY : ROW_MARK_EXCLUSIVE;
}

WcRowIds *
wc_rowid_begin(ForeignScanState *node, const Bitmapset *attrs)
{
	EState *estate = node->ss.ps.state;
	ExecRowMark *mark = ExecFindRowMark(estate, ((Scan *) node->ss.ps.plan)->scanrelid, true);

	if (mark == NULL || !RowMarkRequiresRowShareLock(mark->markType))
		return NULL;
	if (mark->ermExtra != NULL)
		return mark->ermExtra;

	/* A recheck shares its parent's row marks, but ends sooner. */
	while (estate->es_epq_active != NULL)
		estate = estate->es_epq_active->parentestate;

	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
	WcRowIds *ids = palloc0(sizeof(WcRowIds));

	ids->scratch = wc_scratch_create(estate);
	ids->locker =
		wc_locker_begin(wc_table_open(mark->relid, RowShareLock), estate, NIL, bms_copy(attrs));
	ids->row_context = CreateExprContext(estate)->ecxt_per_tuple_memory;
	MemoryContextSwitchTo(caller);
	return mark->ermExtra = ids;
}

static void
append(WcRowIds *ids, const void *data, size_t len)
{
	wc_scratch_write(ids->scratch, ids->end, data, len);
	ids->end += len;
}

ItemPointerData
wc_rowid_assign(WcRowIds *ids, const WcRowId *id)
{
	Entry entry = {id->family, id->ts, id->row.len, id->family != NULL ? id->qualifier.len : 0};
	ItemPointerData ctid;

	ItemPointerSet(&ctid, ids->end >> ITEM_BITS, (ids->end & ITEM_MASK) + 1);
	append(ids, &entry, sizeof(entry));
	append(ids, id->row.data, entry.row_len);
	append(ids, id->qualifier.data, entry.qualifier_len);
	return ctid;
}

static WcRowId
look_up(WcRowIds *ids, ItemPointer ctid)
{
	uint64 offset = ((uint64) ItemPointerGetBlockNumber(ctid) << ITEM_BITS) +
					ItemPointerGetOffsetNumber(ctid) - 1;
	Entry entry;

	wc_scratch_read(ids->scratch, offset, &entry, sizeof(entry));

	size_t len = entry.row_len + entry.qualifier_len;
	char *bytes = palloc(len);

	wc_scratch_read(ids->scratch, offset + sizeof(entry), bytes, len);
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
	WcLockResult result = wc_locker_lock(&ids->locker, &id, mark->waitPolicy);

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
