/*
 * A set of SQL rows that lasts for one statement and takes bounded memory.
 */
#ifndef WC_FDW_SEEN_H
#define WC_FDW_SEEN_H

#include "fdw/rowid.h"

typedef struct WcSeen WcSeen;

extern WcSeen *wc_seen_create(EState *estate);
extern void wc_seen_add(WcSeen *seen, const WcRowId *id);
extern bool wc_seen_contains(WcSeen *seen, const WcRowId *id);

#endif
