/*
 * What lsm/scan.h promises that a scan of the model returns, checked one cell at a time.
 */
#ifndef WC_TEST_ANSWER_H
#define WC_TEST_ANSWER_H

#include "lsm/scan.h"
#include "model.h"

typedef struct Answer Answer;

/* Keeps the spec and the model's names, but nothing else of the model. */
extern Answer *answer_create(WcArena *arena, const Model *model, const WcScanSpec *spec,
							 WcRange rows);

/* Fails the test unless the cell may come next. NULL is the end. */
extern void answer_check(Answer *answer, const WcScanCell *cell);

extern void answer_skip_row(Answer *answer);

#endif
