/*
 * Makes sure that no checkpoint completes before the engine's earlier bytes are on disk.
 *
 * Until then PostgreSQL's WAL has them, so a commit needs no flush but its own. A background worker
 * holds each checkpoint until it has synced the files that writers noted. Without that worker,
 * writers sync for themselves.
 */
#ifndef WC_SERVER_SYNCER_H
#define WC_SERVER_SYNCER_H

#include "access/xlogdefs.h"

#include "base/file.h"

extern void wc_syncer_init(void);

/* The worker's loop. */
extern _Noreturn void wc_syncer_run(void);

/*
 * Bracket a change to a file together with its WAL record. No error may be raised in between, and
 * a checkpoint whose redo point follows the beginning does not complete before the end.
 */
extern void wc_change_begin(void);
extern void wc_change_end(void);

/* Inside a change: the position to stamp on a record that may reach the disk before the WAL. */
extern XLogRecPtr wc_change_position(void);

/*
 * Inside a change: the file or directory must be synced. *noted, if given, starts at 0 and saves
 * the next call for the same file some work.
 */
extern void wc_change_dirtied(WcFileId id, uint64 *noted);
extern void wc_change_removed(WcFileId id);

#endif
