/*
 * Reads an sstable through a cursor.
 */
#ifndef WC_SSTABLE_READER_H
#define WC_SSTABLE_READER_H

#include "sstable/cache.h"

typedef struct WcSstableSource
{
	WcSstableRef ref;

	/* A bulk load is written before its commit, so the commit supplies these afterwards. */
	uint64_t seq_shift; /* added to each sequence number, modulo 2^64 */
	uint64_t writer;    /* of the entries that are stored as WC_WRITER_SETTLED */

	/* Blocks with nothing in [min_ts, max_ts) are left out. */
	int64_t min_ts;
	int64_t max_ts;
} WcSstableSource;

extern WcCursor *wc_sstable_cursor_create(WcReadContext *context);

/* Points the cursor at a file. It keeps the block it holds if that is from the same file. */
extern void wc_sstable_cursor_open(WcCursor *cursor, const WcSstableSource *source);

extern bool wc_sstable_cursor_holds(const WcCursor *cursor, const WcFileId *id);

/* Asks the Bloom filter. The hash is wc_hash(row). */
extern bool wc_sstable_may_contain(WcReadContext *context, const WcSstableRef *ref, WcBytes row,
								   uint64_t hash);

/* The last row of the block that lies about the given fraction into the file; NULL data if unread.
 */
extern WcBytes wc_sstable_row_near(WcReadContext *context, const WcSstableRef *ref,
								   double fraction);

#endif
