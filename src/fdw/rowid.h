/*
 * What names one SQL row, and the ctids that stand for it on the way from a scan to a row mark.
 */
#ifndef WC_FDW_ROWID_H
#define WC_FDW_ROWID_H

#include "nodes/execnodes.h"
#include "nodes/parsenodes.h"

#include "fdw/table.h"

typedef struct WcRowId
{
	WcBytes row;

	/* layout cells only */
	const WcFamily *family;
	WcBytes qualifier;
	int64 ts;
} WcRowId;

static inline WcColumnName
wc_rowid_column(const WcRowId *id)
{
	return (WcColumnName){id->family, id->qualifier};
}

/* The ctids of one relation in one statement. They take bounded memory and need no cleanup. */
typedef struct WcRowIds WcRowIds;

/* NULL unless the statement may fetch this scan's rows again. attrs are the columns it reads. */
extern WcRowIds *wc_rowid_begin(ForeignScanState *node, const Bitmapset *attrs);

/* A new ctid, which the scan puts in its slot's tts_tid. */
extern ItemPointerData wc_rowid_assign(WcRowIds *ids, const WcRowId *id);

/* The wrapper's GetForeignRowMarkType and RefetchForeignRow. */
extern RowMarkType wc_rowid_mark_type(RangeTblEntry *rte, LockClauseStrength strength);
extern void wc_rowid_refetch(EState *estate, ExecRowMark *mark, Datum ctid, TupleTableSlot *slot,
							 bool *updated);

#endif
