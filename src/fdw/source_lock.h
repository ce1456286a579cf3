/*
 * Makes a cached plan on a source table lock the table's owner too, as one on a view does.
 *
 * Otherwise the owner would be locked only after the snapshot is taken, and a query that waited
 * there for a TRUNCATE and a reload would see neither the old rows nor the new.
 */
#ifndef WC_FDW_SOURCE_LOCK_H
#define WC_FDW_SOURCE_LOCK_H

/* Installs the hook. */
extern void wc_source_lock_init(void);

#endif
