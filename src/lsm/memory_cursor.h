/*
 * Reads one family of a skip list through a cursor.
 *
 * It copies a few nodes at a time, and holds the state lock only while it does. So a shared
 * memtable can be flushed and freed however long a query stays open.
 */
#ifndef WC_LSM_MEMORY_CURSOR_H
#define WC_LSM_MEMORY_CURSOR_H

#include "lsm/slot.h"

typedef struct WcMemorySource
{
	const WcSkiplist *list;
	WcFamilyId family;
	WcBytes stop; /* the rows from here on are not needed */

	/* Set if the list is in a shared memtable that may go. */
	WcSlot *slot;
	const WcMemtable *memtable;
	uint64_t memtable_id;
	bool one_row; /* is all that is needed */
	uint64_t row_hash;
} WcMemorySource;

extern WcCursor *wc_memory_cursor_create(WcReadContext *context);
extern void wc_memory_cursor_open(WcCursor *cursor, const WcMemorySource *source);

#endif
