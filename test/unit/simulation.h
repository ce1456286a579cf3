/*
 * Several connections write, read and maintain a few stores at random, and every cell that a scan
 * returns is checked against the model. The seed decides everything.
 *
 * WIDECOL_SEED is the first seed, WIDECOL_SEEDS is how many to run, WIDECOL_STEPS is the length of
 * each run, and WIDECOL_TRACE=1 prints the steps.
 */
#ifndef WC_TEST_SIMULATION_H
#define WC_TEST_SIMULATION_H

#include "host.h"

typedef struct Simulation
{
	uint64_t seed;
	uint64_t steps;
	bool overlaps; /* steps run in the middle of others' */
	bool has_standby;
	Fault fault;
	bool repeats_fault; /* at random, with the countdown as the longest interval */
} Simulation;

/* Returns how often the fault struck. */
extern uint64_t simulation_run(Simulation simulation);

/* Runs a series of seeds. The environment overrides their number and the steps. */
extern uint64_t simulation_run_seeds(Simulation simulation, uint64_t seeds);

/* For cmocka: names the seed of a run that did not reach its end. */
extern int simulation_teardown(void **state);

#endif
