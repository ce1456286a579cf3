/*
 * What a store can tell about itself without being scanned.
 */
#ifndef WC_LSM_INSPECT_H
#define WC_LSM_INSPECT_H

#include "base/bytes.h"
#include "base/family.h"
#include "base/file.h"

typedef struct WcFileInfo
{
	WcFileId id; /* a log, an sstable or the manifest */
	uint64_t bytes;
	uint64_t cells; /* stored entries, deletes included; 0 for the manifest */

	/* sstables only */
	WcFamilyId family;
	uint64_t rows;
	WcBytes first_row;
	WcBytes last_row;
	int64_t min_ts; /* inclusive bounds of what the entries write or delete */
	int64_t max_ts;
} WcFileInfo;

/* Sums over files and memory, so what was overwritten or deleted still counts. */
typedef struct WcEstimate
{
	double rows;
	double columns;
	double cells;
	double bytes;
	int runs; /* sorted runs that a lookup may consult */
} WcEstimate;

typedef struct WcStore WcStore;
typedef struct WcBatch WcBatch;

extern WcFileInfo *wc_inspect_files(WcStore *store, WcArena *arena, int *count);

/* The batch, which may be NULL, adds a transaction's own writes. */
extern WcEstimate wc_inspect_estimate(WcStore *store, const WcBatch *batch, WcFamilyId family);

/* Up to wanted distinct row keys, ascending, that cut the store into parts of like size. */
extern WcBytes *wc_inspect_split_keys(WcStore *store, WcArena *arena, int wanted, int *count);

#endif
