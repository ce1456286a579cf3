/*
 * Rewrites options so that a table goes on showing the same cells when the names or the order
 * that its mapping was derived from change.
 */
#ifndef WC_FDW_PIN_H
#define WC_FDW_PIN_H

#include "fdw/definition.h"

/* Follows renamed columns and a new first family. Refuses the loss of a key column. */
extern void wc_pin_mapping(const WcDefinition *before, WcDefinition *now);

/* Names the key if a restore might give the columns another order. */
extern void wc_pin_inherited_key(WcDefinition *now);

/* Makes option "source" the owner's present schema-qualified name. */
extern void wc_pin_source(WcDefinition *now, Oid owner);

#endif
