/*
 * One column's past, by sequence number: how many versions were live at each point, and where the
 * deletes fell. Every operation takes logarithmic time, so a column with very many puts and deletes
 * still resolves in n log n.
 */
#ifndef WC_LSM_TIMELINE_H
#define WC_LSM_TIMELINE_H

#include "base/cell.h"
#include "base/vector.h"

typedef struct WcTimelinePoint WcTimelinePoint;

/* Set the arena and zero the rest. */
typedef struct WcTimeline
{
	WcArena *arena;
	WcTimelinePoint *points;
	size_t count;
	size_t capacity;
	uint32_t root;
} WcTimeline;

static inline void
wc_timeline_clear(WcTimeline *timeline)
{
	timeline->count = 0;
	timeline->root = 0;
}

/* A version was live in [birth, death). */
extern void wc_timeline_add_life(WcTimeline *timeline, uint64_t birth, uint64_t death);

extern void wc_timeline_add_delete(WcTimeline *timeline, uint64_t seq, WcSpan span);

/* The three searches return WC_SEQ_END if there is no such point. */

/* The first point from seq on at which at least this many versions were live. */
extern uint64_t wc_timeline_first_crowded(const WcTimeline *timeline, uint64_t seq,
										  uint64_t versions);

/* The first delete after seq that reaches down to ts. */
extern uint64_t wc_timeline_first_covering(const WcTimeline *timeline, uint64_t seq, int64_t ts);

/* The first delete after seq that was made later than the given time. */
extern uint64_t wc_timeline_first_later(const WcTimeline *timeline, uint64_t seq, int64_t time);

#endif
