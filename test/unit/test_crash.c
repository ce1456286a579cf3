/*
 * After a crash or an error at any point, each commit is there, nothing else is, the engine goes
 * on, and nothing leaks.
 */
#include "simulation.h"

#define STRIKES 500

/* Repeats a short run with the fault at each of its calls in turn, and then takes the next seed. */
static void
strike_everywhere(int calls, Failure failure)
{
	Simulation simulation = {setting("WIDECOL_SEED", 1), 50, .fault = {calls, 1, failure}};

	for (int strikes = 0; strikes < STRIKES; simulation.seed++)
		for (simulation.fault.countdown = 1; strikes < STRIKES && simulation_run(simulation) > 0;
			 simulation.fault.countdown++)
			strikes++;
}

static void
strike_at_random(uint64_t seed, Fault fault)
{
	Simulation simulation = {
		seed, 200, .overlaps = true, .has_standby = true, .fault = fault, .repeats_fault = true};

	assert_true(simulation_run_seeds(simulation, 25) > 0);
}

static void
crash_at_each_write(void **state)
{
	strike_everywhere(CALL_WRITE, FAILURE_CRASH);
}

static void
error_at_each_write(void **state)
{
	strike_everywhere(CALL_WRITE, FAILURE_INJECTED);
}

static void
crashes(void **state)
{
	strike_at_random(2001, (Fault){CALL_WRITE, 80, FAILURE_CRASH});
}

static void
failed_writes(void **state)
{
	strike_at_random(3001, (Fault){CALL_WRITE, 60, FAILURE_INJECTED});
}

static void
failed_reads_and_cancels(void **state)
{
	strike_at_random(4001, (Fault){CALL_READ | CALL_INTERRUPT, 400, FAILURE_INJECTED});
}

static void
failed_allocations(void **state)
{
	strike_at_random(5001, (Fault){CALL_MEMORY, 1000, FAILURE_INJECTED});
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(crash_at_each_write, simulation_teardown),
		cmocka_unit_test_teardown(error_at_each_write, simulation_teardown),
		cmocka_unit_test_teardown(crashes, simulation_teardown),
		cmocka_unit_test_teardown(failed_writes, simulation_teardown),
		cmocka_unit_test_teardown(failed_reads_and_cancels, simulation_teardown),
		cmocka_unit_test_teardown(failed_allocations, simulation_teardown),
	};

	return cmocka_run_group_tests_name("crash", tests, NULL, NULL);
}
