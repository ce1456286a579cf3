/*
 * The engine gives the answers of a plain sorted map, whatever it does with its files.
 */
#include "simulation.h"

static void
steps_in_turn(void **state)
{
	simulation_run_seeds((Simulation){.seed = 1, .steps = 400}, 150);
}

static void
steps_that_overlap(void **state)
{
	simulation_run_seeds((Simulation){.seed = 1001, .steps = 200, .overlaps = true}, 80);
}

static void
standby_that_follows_and_is_promoted(void **state)
{
	simulation_run_seeds(
		(Simulation){.seed = 6001, .steps = 300, .overlaps = true, .has_standby = true}, 40);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(steps_in_turn, simulation_teardown),
		cmocka_unit_test_teardown(steps_that_overlap, simulation_teardown),
		cmocka_unit_test_teardown(standby_that_follows_and_is_promoted, simulation_teardown),
	};

	return cmocka_run_group_tests_name("model", tests, NULL, NULL);
}
