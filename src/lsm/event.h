/*
 * A write that concerns a whole family or a range of its rows. Events share the sequence numbers
 * and the visibility rules of cells, and live in the manifest until compaction has applied them.
 */
#ifndef WC_LSM_EVENT_H
#define WC_LSM_EVENT_H

#include "base/cell.h"
#include "base/vector.h"

typedef enum WcEventKind
{
	WC_EVENT_SETTINGS,
	WC_EVENT_DELETE_RANGE
} WcEventKind;

typedef struct WcEvent
{
	WcEventKind kind;
	WcFamilyId family;
	uint64_t seq;
	uint64_t writer;
	int64_t time;
	WcFamilySettings settings; /* WC_EVENT_SETTINGS */
	WcRange rows;              /* WC_EVENT_DELETE_RANGE */
} WcEvent;

/* In the order of their sequence numbers. */
typedef WC_VECTOR(WcEvent) WcEvents;

#endif
