/*
 * Finds the store behind a table's storage.
 */
#include "postgres.h"

#include <sys/stat.h>

#include "access/xlog.h"
#include "miscadmin.h"

#include "lsm/lifetime.h"
#include "lsm/maintain.h"
#include "server/intent.h"
#include "server/xact.h"

WcStore *
wc_storage_open(WcStorage storage)
{
	WcEngine *engine = wc_instance_engine();

	if (RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot access widecol tables during recovery"),
				errhint("A standby keeps their data, and serves it once it is promoted."));
	return wc_store_get(engine, (WcStoreId){storage.id, MyDatabaseId});
}

uint64
wc_storage_create(void)
{
	WcEngine *engine = wc_instance_engine();
	struct stat status;
	WcStoreId id;

	if (lstat(WC_ROOT_DIRECTORY, &status) == 0 && S_ISLNK(status.st_mode))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("directory \"%s\" must not be a symbolic link", WC_ROOT_DIRECTORY),
				errdetail("Base backups leave symbolic links out."),
				errhint("Move the directory into the data directory, or mount it there."));

	id = wc_intent_create();
	wc_store_create(wc_store_get(engine, id));
	return id.storage;
}

void
wc_storage_drop(uint64 id)
{
	wc_require_preload();
	wc_intent_drop((WcStoreId){id, MyDatabaseId});
}

void
wc_storage_flush(WcStorage storage)
{
	wc_maintain_flush(wc_storage_open(storage));
}

void
wc_storage_compact(WcStorage storage)
{
	wc_maintain_compact(wc_storage_open(storage));
}

WcFileInfo *
wc_storage_files(WcStorage storage, int *count)
{
	return wc_inspect_files(wc_storage_open(storage), wc_current_arena(), count);
}

WcEstimate
wc_storage_estimate(WcStorage storage, WcFamilyId family)
{
	return wc_inspect_estimate(wc_storage_open(storage), wc_xact_batch(storage), family);
}

WcBytes *
wc_storage_split_keys(WcStorage storage, int wanted, int *count)
{
	return wc_inspect_split_keys(wc_storage_open(storage), wc_current_arena(), wanted, count);
}
