/*
 * Reads a file of a store from end to end, past every cache.
 */
#ifndef WC_LSM_VERIFY_H
#define WC_LSM_VERIFY_H

#include "lsm/inspect.h"

/*
 * Raises WC_ERROR_CORRUPT at the first damage: a wrong checksum, length, order or count. A file
 * that the store has dropped since wc_inspect_files() listed it is sound.
 */
extern void wc_verify_file(WcStore *store, WcArena *arena, const WcFileInfo *info);

#endif
