/*
 * The custom resource manager.
 */
#include "postgres.h"

#include <fcntl.h>
#include <stdatomic.h>

#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "access/xloginsert.h"
#include "access/xlogutils.h"
#include "catalog/pg_control.h"
#include "storage/fd.h"
#include "storage/standby.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "lsm/record.h"
#include "server/compat.h"
#include "server/directory.h"
#include "server/instance.h"
#include "server/journal.h"

/* Counts the changes that replay has made, by a hash of the storage. */
#define PROGRESS_COUNTERS 4096
static _Atomic uint64 *progress_counters;

/* These belong to the process that replays. */
static HTAB *dirty_files;
static void (*core_xlog_redo)(XLogReaderState *record);
static File last_file = -1;
static WcFileId last_id;

XLogRecPtr
wc_journal_record(WcJournalOperation operation, WcFileId file, uint64 offset, WcBytes bytes)
{
	WcJournalEntry entry = {file, offset};

	XLogBeginInsert();
	XLogRegisterData((char *) &entry, sizeof(entry));
	if (bytes.len > 0)
		XLogRegisterData((char *) bytes.data, (int) bytes.len);
	return XLogInsert(WC_RMGR_ID, (uint8) operation);
}

XLogRecPtr
wc_journal_anchor(void)
{
	XLogRecPtr end = wc_journal_record(WC_JOURNAL_NOTHING, (WcFileId){0}, 0, WC_EMPTY);

	XLogFlush(end);
	return end;
}

void
wc_snapshots_outdated(uint64_t database, uint64_t xid)
{
	if (XLogStandbyInfoActive())
		wc_journal_record(WC_JOURNAL_CONFLICT, (WcFileId){.store.database = database}, xid,
						  WC_EMPTY);
}

static _Atomic uint64 *
progress_of(uint64 storage)
{
	return &progress_counters[(storage * UINT64CONST(0x9E3779B97F4A7C15) >> 32) %
							  PROGRESS_COUNTERS];
}

bool
wc_replay_progress(uint64_t storage, uint64_t *progress)
{
	if (!RecoveryInProgress())
		return false;
	*progress = *progress_of(storage);
	return true;
}

static WcJournalOperation
operation_of(XLogReaderState *record)
{
	return (WcJournalOperation) (XLogRecGetInfo(record) & XLR_RMGR_INFO_MASK);
}

static WcJournalEntry
entry_of(XLogReaderState *record, WcBytes *bytes)
{
	WcJournalEntry entry;

	memcpy(&entry, XLogRecGetData(record), sizeof(entry));
	*bytes =
		wc_bytes(XLogRecGetData(record) + sizeof(entry), XLogRecGetDataLen(record) - sizeof(entry));
	return entry;
}

static void
close_last_file(void)
{
	if (last_file >= 0)
		FileClose(last_file);
	last_file = -1;
}

static void
mark_dirty(WcFileId id)
{
	hash_search(dirty_files, &id, HASH_ENTER, NULL);
}

/* A file that is missing is one that a later record removes, so it is simply made again. */
static void
open_for_replay(WcFileId id, int flags)
{
	WcPath path = wc_file_path(id);

	close_last_file();
	flags |= O_RDWR | O_CREAT | PG_BINARY;
	last_file = PathNameOpenFile(path.text, flags);
	if (last_file < 0 && errno == ENOENT)
	{
		wc_directory_ensure(id.store.database);
		last_file = PathNameOpenFile(path.text, flags);
	}
	if (last_file < 0)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not open file \"%s\": %m", path.text));
	last_id = id;
	mark_dirty(id);
	mark_dirty(wc_directory_of(id));
}

static void
replay_append(WcJournalEntry entry, WcBytes bytes)
{
	if (last_file < 0 || memcmp(&last_id, &entry.file, sizeof(last_id)) != 0)
		open_for_replay(entry.file, 0);
	if (FileWrite(last_file, (char *) bytes.data, (int) bytes.len, (off_t) entry.offset,
				  WAIT_EVENT_DATA_FILE_WRITE) != (int) bytes.len)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not write to file \"%s\": %m", FilePathName(last_file)));
}

static void
replay_remove(WcFileId id, XLogRecPtr end)
{
	/* Moves the minimum recovery point: no earlier state is consistent without this file. */
	XLogFlush(end);
	close_last_file();
	wc_directory_unlink(id);
	hash_search(dirty_files, &id, HASH_REMOVE, NULL);
	mark_dirty(wc_directory_of(id));
}

static void
replay(XLogReaderState *record)
{
	WcBytes bytes;
	WcJournalEntry entry = entry_of(record, &bytes);

	switch (operation_of(record))
	{
		case WC_JOURNAL_NOTHING:
			return;
		case WC_JOURNAL_CONFLICT:
			if (InHotStandby)
				wc_resolve_snapshot_conflict(FullTransactionIdFromU64(entry.offset),
											 (Oid) entry.file.store.database);
			return;
		case WC_JOURNAL_CREATE:
			/* Nothing trims an intent, and a state before this one would issue its id again. */
			if (wc_file_is_intent(entry.file))
				XLogFlush(record->EndRecPtr);
			open_for_replay(entry.file, O_TRUNC);
			break;
		case WC_JOURNAL_APPEND:
			replay_append(entry, bytes);
			break;
		case WC_JOURNAL_REMOVE:
			replay_remove(entry.file, record->EndRecPtr);
			break;
		default:
			elog(PANIC, "unknown widecol WAL record %u", (unsigned) operation_of(record));
	}
	if (entry.file.kind != WC_FILE_SSTABLE)
		(*progress_of(entry.file.store.storage))++;
}

static void
sync_replayed_files(void)
{
	HASH_SEQ_STATUS scan;
	WcFileId *id;

	close_last_file();
	hash_seq_init(&scan, dirty_files);
	while ((id = hash_seq_search(&scan)) != NULL)
	{
		wc_directory_sync(*id);
		hash_search(dirty_files, id, HASH_REMOVE, NULL);
	}
}

/* A restartpoint may be based on any checkpoint record once it is replayed, and waits for nobody.
 */
static void
sync_and_replay_xlog(XLogReaderState *record)
{
	uint8 info = XLogRecGetInfo(record) & XLR_RMGR_INFO_MASK;

	if (info == XLOG_CHECKPOINT_ONLINE || info == XLOG_CHECKPOINT_SHUTDOWN)
		sync_replayed_files();
	core_xlog_redo(record);
}

/*
 * A log or manifest may hold a record that the WAL lost, from a transaction id that will be issued
 * again. So all from the redo point on is cut, and replay puts back what the WAL kept.
 */
static void
trim_record_files(void)
{
	WcArena *arena = wc_arena_create((WcArena *) CurrentMemoryContext);
	WcFileIds files = wc_directory_list(arena, (WcStoreId){WC_ANY, WC_ANY});

	for (size_t i = 0; i < files.count; i++)
	{
		WcArena *file_arena;
		WcFile *file;

		if (!wc_file_has_records(files.items[i]))
			continue;
		file_arena = wc_arena_create(arena);
		file = wc_file_open(file_arena, files.items[i]);
		if (file != NULL)
			wc_record_trim(file, GetRedoRecPtr());
		wc_arena_destroy(file_arena);
	}
	wc_arena_destroy(arena);
}

static void
begin_replay(void)
{
	HASHCTL control = {.keysize = sizeof(WcFileId), .entrysize = sizeof(WcFileId)};

	dirty_files = hash_create("widecol replayed files", 64, &control, HASH_ELEM | HASH_BLOBS);
	core_xlog_redo = RmgrTable[RM_XLOG_ID].rm_redo;
	RmgrTable[RM_XLOG_ID].rm_redo = sync_and_replay_xlog;
	trim_record_files();
}

static void
end_replay(void)
{
	sync_replayed_files();
	RmgrTable[RM_XLOG_ID].rm_redo = core_xlog_redo;
	hash_destroy(dirty_files);
}

static void
describe(StringInfo out, XLogReaderState *record)
{
	WcBytes bytes;
	WcJournalEntry entry = entry_of(record, &bytes);

	if (operation_of(record) == WC_JOURNAL_CONFLICT)
		appendStringInfo(out, "transaction " UINT64_FORMAT, entry.offset);
	else if (operation_of(record) != WC_JOURNAL_NOTHING)
		appendStringInfoString(out, wc_file_path(entry.file).text);
	if (operation_of(record) == WC_JOURNAL_APPEND)
		appendStringInfo(out, ": %zu bytes at " UINT64_FORMAT, bytes.len, entry.offset);
}

static const char *
identify(uint8 info)
{
	static const char *const names[] = {"NOTHING", "CREATE", "APPEND", "REMOVE", "CONFLICT"};

	return (size_t) (info >> 4) < lengthof(names) ? names[info >> 4] : NULL;
}

static Size
progress_size(void)
{
	return PROGRESS_COUNTERS * sizeof(*progress_counters);
}

static void
attach_progress(void *memory, bool init)
{
	progress_counters = memory;
}

void
wc_journal_init(void)
{
	static const WcSharedPiece piece = {"widecol replay", progress_size, NULL, attach_progress};
	static RmgrData manager = {
		.rm_name = "widecol",
		.rm_redo = replay,
		.rm_desc = describe,
		.rm_identify = identify,
		.rm_startup = begin_replay,
		.rm_cleanup = end_replay,
	};

	wc_instance_share(&piece);
	RegisterCustomRmgr(WC_RMGR_ID, &manager);
}
