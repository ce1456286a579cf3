/*
 * Lets SERIALIZABLE see the conflicts between reads and writes of widecol tables.
 *
 * A lookup takes a predicate lock on a page of the owner that stands for the row's hash, and any
 * other read takes one on the whole owner. Writes are private until they are published, so a writer
 * looks for those locks only then, and a later reader reports the writes that it passes over.
 *
 * A put may land on a concurrent one, which in an ordinary table is an error. So a writer also
 * locks what it published, and whoever writes over that is seen to come after it.
 */
#ifndef WC_SERVER_SERIALIZABLE_H
#define WC_SERVER_SERIALIZABLE_H

#include "utils/snapshot.h"

#include "lsm/commit.h"
#include "server/storage.h"

extern void wc_serializable_read(WcStorage storage, Snapshot snapshot, WcRange rows);
extern void wc_serializable_passed_over(WcStorage storage, Snapshot snapshot, TransactionId writer);
extern void wc_serializable_published(WcStorage storage, const WcCommit *commit);

#endif
