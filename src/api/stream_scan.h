/*
 * The custom scan that runs a reading function.
 */
#ifndef WC_API_STREAM_SCAN_H
#define WC_API_STREAM_SCAN_H

#include "nodes/extensible.h"

/*
 * The plan's custom_exprs are the call and then the pushed arguments, and its custom_private is
 * that of wc_pushed_pack(). The scan tuple has the result's columns, and perhaps then the whole
 * row.
 */
extern const CustomScanMethods wc_stream_scan_methods;

#endif
