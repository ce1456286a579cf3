/*
 * What names one SQL row, and the ctids that stand for it on the way from a scan to LockRows.
 */
#ifndef WC_FDW_ROWID_H
#define WC_FDW_ROWID_H

#include "nodes/execnodes.h"

#include "base/bytes.h"
#include "base/family.h"

typedef struct WcRowId
{
	WcBytes row;

	/* layout cells only; otherwise zero */
	WcFamilyId family;
	WcBytes qualifier;
	int64 ts;
} WcRowId;

/* The ctids of one relation in one statement. They take bounded memory and need no cleanup. */
typedef struct WcRowIds WcRowIds;

/* NULL unless the statement locks the rows of this scan. attrs are the columns that it reads. */
extern WcRowIds *wc_rowid_begin(ForeignScanState *node, const Bitmapset *attrs);

/* A new ctid, which the scan puts in its slot's tts_tid. */
extern ItemPointerData wc_rowid_assign(WcRowIds *ids, const WcRowId *id);

#endif
