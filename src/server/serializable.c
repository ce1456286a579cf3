/*
 * Calls PostgreSQL's predicate locking on behalf of a storage's owner.
 */
#include "postgres.h"

#include "access/relation.h"
#include "storage/predicate.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "server/serializable.h"

static BlockNumber
page_of(WcBytes row)
{
	return (BlockNumber) (wc_hash(row) % MaxBlockNumber);
}

void
wc_serializable_read(WcStorage storage, Snapshot snapshot, WcRange rows)
{
	Relation owner = relation_open(storage.owner, NoLock);

	if (wc_range_is_point(rows))
		PredicateLockPage(owner, page_of(rows.start), snapshot);
	else
		PredicateLockRelation(owner, snapshot);
	relation_close(owner, NoLock);
}

void
wc_serializable_passed_over(WcStorage storage, Snapshot snapshot, TransactionId writer)
{
	Relation owner = relation_open(storage.owner, NoLock);

	CheckForSerializableConflictOut(owner, writer, snapshot);
	relation_close(owner, NoLock);
}

void
wc_serializable_published(WcStorage storage, const WcCommit *commit)
{
	const WcBatch *batch = commit->batch;
	bool whole = commit->runs.count > 0 || batch->events.count > 0;
	Snapshot snapshot = GetTransactionSnapshot();
	Relation owner = relation_open(storage.owner, NoLock);

	if (whole)
		CheckTableForSerializableConflictIn(owner);
	for (size_t i = 0; i < batch->nodes.count; i++)
		CheckForSerializableConflictIn(owner, NULL,
									   page_of(wc_node_key(batch->nodes.items[i]).row));

	/* Only now, so that two blind writers cannot each come to follow the other. */
	if (whole)
		PredicateLockRelation(owner, snapshot);
	for (size_t i = 0; i < batch->nodes.count; i++)
		PredicateLockPage(owner, page_of(wc_node_key(batch->nodes.items[i]).row), snapshot);
	relation_close(owner, NoLock);
}
