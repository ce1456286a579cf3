/*
 * An array of bytes for one statement's bookkeeping: the first work_mem of it in memory, and the
 * rest in a temporary file. It goes away with the executor state.
 */
#ifndef WC_FDW_SCRATCH_H
#define WC_FDW_SCRATCH_H

#include "nodes/execnodes.h"

typedef struct WcScratch WcScratch;

extern WcScratch *wc_scratch_create(EState *estate);

extern void wc_scratch_write(WcScratch *scratch, uint64 offset, const void *data, size_t len);

/* Bytes that were never written read as zeros. */
extern void wc_scratch_read(WcScratch *scratch, uint64 offset, void *data, size_t len);

#endif
