#include "postgres.h"

#include "access/xact.h"
#include "utils/snapmgr.h"

#include "fdw/locker.h"
#include "fdw/reader.h"
#include "server/rowlock.h"

WcLocker
wc_locker_begin(const WcTable *table, Snapshot snapshot, Bitmapset *attrs)
{
	return (WcLocker){.probe = wc_probe_begin(table), .snapshot = snapshot, .attrs = attrs};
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

static WcLockResult
judge_row(WcRowChanges changes)
{
	if (changes.by_this_command)
		return WC_LOCK_SKIP;
	if (changes.by_later_command)
		return WC_LOCK_CHANGED_LATER;
	if (changes.by_others)
		return IsolationUsesXactSnapshot() ? WC_LOCK_CONFLICT : WC_LOCK_RECHECK;
	return WC_LOCK_UNCHANGED;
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

static bool
versions_differ(WcVersion a, WcVersion b)
{
	return a.found != b.found || !wc_bytes_equal(a.value, b.value);
}

/* Keeps of the changes to a row key those that matter to one version. */
static WcRowChanges
narrow_to_version(WcLocker *locker, const WcRowId *id, WcRowChanges changes)
{
	CommandId command = locker->snapshot->curcid;

	changes.by_this_command &= !locker->sole_writer;
	if (!changes.by_others && !changes.by_this_command && !changes.by_later_command)
		return changes;

	WcVersion version = read_version(locker, id, final_state(locker), command);

	if (changes.by_this_command)
		changes.by_this_command =
			versions_differ(version, read_version(locker, id, final_state(locker), command + 1));
	if (changes.by_later_command)
		changes.by_later_command = versions_differ(
			version, read_version(locker, id, final_state(locker), GetCurrentCommandId(false) + 1));

	/* READ COMMITTED rechecks in any case, since the version's number may have changed. */
	if (changes.by_others && IsolationUsesXactSnapshot())
		changes.by_others =
			versions_differ(version, read_version(locker, id, locker->snapshot, command));
	return changes;
}

WcLockResult
wc_locker_lock(WcLocker *locker, const WcRowId *id, LockWaitPolicy policy)
{
	const WcTable *table = locker->probe.table;

	if (!wc_row_lock(table->storage, id->row, policy))
		return WC_LOCK_SKIP;

	PushActiveSnapshot(locker->snapshot);

	WcRowChanges changes = wc_probe_changes(&locker->probe, id->row);

	PopActiveSnapshot();
	locker->by_others = changes.by_others;
	if (table->layout == WC_LAYOUT_CELLS)
		changes = narrow_to_version(locker, id, changes);
	return judge_row(changes);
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
