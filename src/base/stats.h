/*
 * Counts of the work that a read did and avoided.
 */
#ifndef WC_BASE_STATS_H
#define WC_BASE_STATS_H

#include <stdint.h>

typedef struct WcReadStats
{
	uint64_t files_read;     /* counted at each seek */
	uint64_t files_skipped;  /* by key bounds, time bounds or Bloom filter */
	uint64_t blocks_read;    /* key blocks */
	uint64_t blocks_skipped; /* by time bounds */
	uint64_t value_pages_read;
	uint64_t cells_read; /* examined, in memory or in files */
	uint64_t cells_returned;
} WcReadStats;

#endif
