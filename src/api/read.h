/*
 * The reading functions that stream.
 */
#ifndef WC_API_READ_H
#define WC_API_READ_H

#include "api/call.h"

/* Whether the C function behind a call is one of them, and which. */
extern bool wc_function_identify(PGFunction address, WcFunction *function);

#endif
