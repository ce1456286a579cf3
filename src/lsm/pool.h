/*
 * The fixed shared memory that all memtables draw on, handed out in runs of pages.
 */
#ifndef WC_LSM_POOL_H
#define WC_LSM_POOL_H

#include <stdatomic.h>

#include "base/host.h"

#define WC_POOL_PAGE ((size_t) 8192)

/* The start of an allocation. Its owner may chain it to others. */
typedef struct WcSegment WcSegment;

struct WcSegment
{
	WcSegment *next;
	size_t size; /* with this header */
};

typedef struct WcPool
{
	WcLock lock;
	uint8_t *pages;
	uint8_t *taken; /* one flag a page */
	size_t npages;
	size_t first_free;  /* no page before it is free */
	atomic_size_t used; /* bytes */
} WcPool;

/* The memory needed to hand out the given number of bytes. */
extern size_t wc_pool_size(size_t bytes);
extern void wc_pool_init(WcPool *pool, void *memory, size_t bytes);

/* What an allocation with this much room after its header takes. */
extern size_t wc_pool_cost(size_t room);

/* NULL if there is no such room now. */
extern WcSegment *wc_pool_allocate(WcPool *pool, size_t room);

/* Frees a whole chain. */
extern void wc_pool_free(WcPool *pool, WcSegment *segment);

#endif
