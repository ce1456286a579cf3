/*
 * The files of base/file.h, in memory, with no more durability than that header promises.
 *
 * Each sync takes the next position in a journal. A commit or a removal makes the journal durable.
 * A crash keeps the syncs before some later position, and any part of the other bytes.
 */
#ifndef WC_TEST_DISK_H
#define WC_TEST_DISK_H

#include "base/file.h"

extern void disk_format(void);
extern uint64_t disk_position(void);
extern void disk_flush_journal(void);

/* Loses bytes and trims the files of records. Returns the first position that was lost. */
extern uint64_t disk_crash(void);

/* Valid until the file changes. */
extern WcBytes disk_contents(WcFileId id);

/* Creates the file if need be. */
extern void disk_overwrite(WcFileId id, WcBytes contents);

/* Rises with each change to any file. */
extern uint64_t disk_changes(void);

extern int disk_temporary_files(void);

#endif
