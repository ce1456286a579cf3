#include "postgres.h"

#include <xxhash.h>

#include "access/xact.h"
#include "catalog/pg_class.h"
#include "executor/executor.h"
#include "utils/snapmgr.h"

#include "fdw/locker.h"
#include "fdw/reader.h"
#include "server/rowlock.h"

#define MAX_KNOWN_ROWS 65536

typedef struct KnownRow
{
	XXH128_hash_t digest;
	SubTransactionId subtransaction; /* a cursor may outlive it, and the lock would not */
	bool by_others;
} KnownRow;

/* Whether the statement writes to a foreign table anywhere but in the caller's node. */
static bool
has_other_writers(EState *estate, const List *own_relations)
{
	ListCell *cell;

	if (own_relations != NIL && !estate->es_plannedstmt->hasModifyingCTE)
		return false;
	foreach (cell, estate->es_plannedstmt->resultRelations)
		if (exec_rt_fetch(lfirst_int(cell), estate)->relkind == RELKIND_FOREIGN_TABLE &&
			!list_member_int(own_relations, lfirst_int(cell)))
			return true;
	return false;
}

WcLocker
wc_locker_begin(const WcTable *table, EState *estate, const List *own_relations, Bitmapset *attrs)
{
	return (WcLocker){.probe = wc_probe_begin(table),
					  .snapshot = estate->es_snapshot,
					  .shares_command = table->layout == WC_LAYOUT_CELLS &&
										has_other_writers(estate, own_relations),
					  .attrs = attrs};
}

/* A locked row no longer changes, so any new snapshot shows the same state of it. */
static Snapshot
final_state(const WcLocker *locker)
{
	return locker->by_others ? GetLatestSnapshot() : locker->snapshot;
}

void
wc_locker_push_snapshot(const WcLocker *locker, bool own_writes)
{
	wc_probe_push_snapshot(final_state(locker),
						   own_writes ? GetCurrentCommandId(false) + 1 : locker->snapshot->curcid);
}

/* Finding out walks the row, so it must not be done again for each of a wide row's versions. */
static bool
is_written_by_others(WcLocker *locker, WcBytes row)
{
	XXH128_hash_t digest = XXH3_128bits(row.data, row.len);
	SubTransactionId subtransaction = GetCurrentSubTransactionId();
	bool found;

	if (locker->known_rows == NULL || hash_get_num_entries(locker->known_rows) >= MAX_KNOWN_ROWS)
	{
		HASHCTL control = {.keysize = sizeof(digest),
						   .entrysize = sizeof(KnownRow),
						   .hcxt = locker->probe.context};

		hash_destroy(locker->known_rows);
		locker->known_rows =
			hash_create("widecol locked rows", 8, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}

	KnownRow *known = hash_search(locker->known_rows, &digest, HASH_ENTER, &found);

	if (!found || known->subtransaction != subtransaction)
		*known = (KnownRow){digest, subtransaction,
							wc_probe_changes(&locker->probe, locker->snapshot, row).by_others};
	return known->by_others;
}

static WcVersion
read_version(WcLocker *locker, const WcRowId *id, Snapshot base, CommandId curcid)
{
	wc_probe_push_snapshot(base, curcid);

	WcVersion version =
		wc_probe_version(&locker->probe, id->row, wc_rowid_column(id), id->ts, id->ts + 1, true);

	PopActiveSnapshot();
	return version;
}

/* Whether another snapshot shows the version otherwise than the statement now finds it. */
static bool
differs_under(WcLocker *locker, const WcRowId *id, Snapshot base, CommandId curcid)
{
	WcVersion other = read_version(locker, id, base, curcid);
	WcVersion found = read_version(locker, id, final_state(locker), locker->snapshot->curcid);

	return other.found != found.found || !wc_bytes_equal(other.value, found.value);
}

/* Compares the version itself, wherever a write to its row key is possible. */
static WcRowChanges
version_changes(WcLocker *locker, const WcRowId *id)
{
	CommandId command = locker->snapshot->curcid;
	CommandId latest_command = GetCurrentCommandId(false);
	WcRowChanges changes;

	changes.by_this_command =
		locker->shares_command && differs_under(locker, id, final_state(locker), command + 1);
	changes.by_later_command = latest_command > command &&
							   differs_under(locker, id, final_state(locker), latest_command + 1);

	/* READ COMMITTED rechecks in any case, since the version's number may have changed. */
	changes.by_others = locker->by_others && (!IsolationUsesXactSnapshot() ||
											  differs_under(locker, id, locker->snapshot, command));
	return changes;
}

WcLockResult
wc_locker_lock(WcLocker *locker, const WcRowId *id, LockWaitPolicy policy)
{
	const WcTable *table = locker->probe.table;
	WcRowChanges changes;

	if (!wc_row_lock(table->storage, id->row, policy))
		return WC_LOCK_SKIP;

	if (table->layout == WC_LAYOUT_ROWS)
	{
		changes = wc_probe_changes(&locker->probe, locker->snapshot, id->row);
		locker->by_others = changes.by_others;
	}
	else
	{
		locker->by_others = is_written_by_others(locker, id->row);
		changes = version_changes(locker, id);
	}

	if (changes.by_this_command)
		return WC_LOCK_SKIP;
	if (changes.by_later_command)
		return WC_LOCK_CHANGED_LATER;
	if (changes.by_others)
		return IsolationUsesXactSnapshot() ? WC_LOCK_CONFLICT : WC_LOCK_RECHECK;
	return WC_LOCK_UNCHANGED;
}

bool
wc_locker_fetch(WcLocker *locker, const WcRowId *id, TupleTableSlot *slot)
{
	wc_locker_push_snapshot(locker, false);
	if (locker->reader == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(locker->probe.context);

		locker->reader = wc_reader_create(locker->probe.table, GetActiveSnapshot(),
										  &(WcReaderOptions){.attrs = locker->attrs});
		MemoryContextSwitchTo(caller);
	}

	bool found = wc_reader_fetch(locker->reader, GetActiveSnapshot(), id, slot);

	PopActiveSnapshot();
	slot->tts_tableOid = locker->probe.table->relid;
	return found;
}

void
wc_locker_fail_to_serialize(bool deleted)
{
	ereport(
		ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
		errmsg("could not serialize access due to concurrent %s", deleted ? "delete" : "update"));
}
