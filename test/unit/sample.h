/*
 * A small store to damage again and again: one run of each compression, a range delete, and a log
 * of several commits.
 */
#ifndef WC_TEST_SAMPLE_H
#define WC_TEST_SAMPLE_H

#include "lsm/inspect.h"

typedef struct Sample
{
	WcArena *arena;
	WcFileInfo *files;
	WcBytes *contents;
	int count;
	const char *answer; /* of fixture_read() */
} Sample;

extern Sample sample;

/* For cmocka. */
extern int sample_setup(void **state);
extern int sample_teardown(void **state);

/* Puts the files back, and restarts the fixture on them. */
extern void sample_restore(void);

#endif
