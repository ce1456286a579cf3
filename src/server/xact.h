/*
 * Ties the engine's transaction to PostgreSQL's: it follows savepoints, publishes the writes just
 * before the commit, and lets go of everything at the end.
 */
#ifndef WC_SERVER_XACT_H
#define WC_SERVER_XACT_H

#include "lsm/transaction.h"
#include "server/write.h"

struct WcWriter
{
	WcStorage storage;
	WcTransaction *transaction;
	WcBatch *batch;
	bool put_unlocked; /* to a row that the transaction may not have locked */
};

extern void wc_xact_init(void);

/* The transaction's writes to the storage, or NULL. */
extern WcBatch *wc_xact_batch(WcStorage storage);

#endif
