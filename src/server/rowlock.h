/*
 * Exclusive row locks, held until the (sub)transaction aborts or the transaction ends.
 *
 * Once a row is locked, every other transaction that wrote to it has either ended or will commit
 * its write after this one ends, so GetLatestSnapshot() sees the row's final state. Waits take part
 * in deadlock detection and obey lock_timeout. A transaction that locks very many rows of one
 * storage ends up locking all of them, so the locks take bounded memory.
 */
#ifndef WC_SERVER_ROWLOCK_H
#define WC_SERVER_ROWLOCK_H

#include "nodes/lockoptions.h"

#include "server/storage.h"

/* False only under LockWaitSkip. Locking a row again is cheap. */
extern bool wc_row_lock(WcStorage storage, WcBytes row, LockWaitPolicy policy);

extern void wc_row_lock_all(WcStorage storage);

#endif
