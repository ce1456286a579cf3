/*
 * The manifest: which logs, sorted runs and events make up a store.
 *
 * The file is a series of records (lsm/record.h), each an atomic edit, of which the first builds
 * the whole state. An edit is a series of changes, each a varint tag and the fields that
 * manifest.c puts. Every process keeps its own copy of the state, and follows the file.
 */
#ifndef WC_LSM_MANIFEST_H
#define WC_LSM_MANIFEST_H

#include "lsm/event.h"
#include "sstable/reader.h"
#include "sstable/writer.h"

/* A sorted run is one sstable. The runs of a family have disjoint ranges of sequence numbers. */
typedef struct WcRun
{
	uint64_t number;
	WcFamilyId family;
	uint64_t min_seq;
	uint64_t max_seq;
	uint64_t settled_seq; /* every snapshot saw the entries up to here when it was written */
	uint64_t seq_shift;   /* see WcSstableSource */
	uint64_t writer;
	WcSstableInfo info;
} WcRun;

typedef WC_VECTOR(WcRun) WcRuns;

typedef struct WcFamilyState
{
	WcRuns runs; /* oldest first */
	WcEvents events;
} WcFamilyState;

/* Each only grows, so that nothing is issued twice after a restart. */
typedef struct WcCounters
{
	uint64_t next_file;
	uint64_t last_seq;
	int64_t clock;
} WcCounters;

typedef struct WcManifest
{
	WcArena *arena;
	WcCounters counters;
	WcNumbers logs; /* oldest first */
	WC_VECTOR(WcFamilyState) families;
} WcManifest;

/* An empty state for a family that the manifest does not know. */
extern const WcFamilyState *wc_manifest_family(const WcManifest *manifest, WcFamilyId family);

extern bool wc_manifest_has_run(const WcManifest *manifest, uint64_t number);

/* The most runs that any family has. */
extern size_t wc_manifest_depth(const WcManifest *manifest);

/* If this raises, the state is unusable. */
extern void wc_manifest_apply(WcManifest *manifest, WcDecoder *edit);

/* These add a change to an edit. */
extern void wc_edit_everything(WcBuffer *edit, const WcManifest *manifest);
extern void wc_edit_counters(WcBuffer *edit, WcCounters counters);
extern void wc_edit_add_log(WcBuffer *edit, uint64_t number);
extern void wc_edit_remove_log(WcBuffer *edit, uint64_t number);
extern void wc_edit_add_run(WcBuffer *edit, const WcRun *run);
extern void wc_edit_remove_run(WcBuffer *edit, WcFamilyId family, uint64_t number);
extern void wc_edit_add_event(WcBuffer *edit, const WcEvent *event);

/* Confirms or removes the runs and events that an undecided transaction added. */
extern void wc_edit_decide(WcBuffer *edit, uint64_t xid, bool committed);

/* Removes a family's events up to seq, but for the settings that are in force there. */
extern void wc_edit_retire_events(WcBuffer *edit, WcFamilyId family, uint64_t seq);

/* The highest of the writers of a run's entries. */
static inline uint64_t
wc_run_last_writer(const WcRun *run)
{
	return WC_MAX(run->writer, run->info.last_writer);
}

#endif
