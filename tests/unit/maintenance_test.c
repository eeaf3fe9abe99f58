// When old rows are rolled up and pruned.
#include "tests/unit/services_fixture.h"

#include "server/coordinator/maintenance.h"

enum { MINUTE = 60, HOUR = 3600, YEAR = 365 * 86400 };

struct maintenance_case {
    struct fixture fixture;
    struct maintenance *maintenance;
};

// The database begins with one report.
static int set_up(void **state) {
    struct maintenance_case *test = *state = allocate(sizeof *test);
    fixture_open(&test->fixture);
    test->maintenance = maintenance_open(&test->fixture.services, &test->fixture.record);
    fixture_start(&test->fixture, (struct commit_hook){0});
    fixture_report(&test->fixture, 1, "rig/gpu0", 50);
    return 0;
}

static int tear_down(void **state) {
    struct maintenance_case *test = *state;
    fixture_close(&test->fixture);
    maintenance_close(test->maintenance);
    free(test);
    return 0;
}

// Ticks thrice, as the first pruning waits for two tasks, and lets the tasks finish.
static void tick(struct maintenance_case *test) {
    for (int i = 0; i < 3; i++) {
        maintenance_tick(test->maintenance);
        for (enum task task = 0; task < TASKS; task++)
            while (!writer_task_is_idle(test->fixture.services.writer, task))
                uv_run(&test->fixture.loop, UV_RUN_ONCE);
    }
}

// Ticks now, and then once a minute. Returns how many of the samples are the first one.
static int64_t run_minutes(struct maintenance_case *test, int minutes) {
    for (int i = 0; i <= minutes; i++) {
        advance_clock(i ? MINUTE : 0);
        if (i)
            fixture_report(&test->fixture, 1, "rig/gpu0", 50);
        tick(test);
    }
    return fixture_query(&test->fixture, "SELECT count(*) FROM samples WHERE rowid = 1");
}

static void keep(struct maintenance_case *test, double seconds) {
    maintenance_keep(test->maintenance, seconds, &(struct next_block){0});
}

static int64_t rolled_after(struct maintenance_case *test, double seconds, int reports) {
    for (int i = 0; i < reports; i++) {
        advance_clock(seconds / reports);
        fixture_report(&test->fixture, 1, "rig/gpu0", 50);
    }
    tick(test);
    return fixture_query(&test->fixture, "SELECT rolled_sample FROM pool");
}

static void a_report_is_rolled_up_within_ten_seconds(void **state) {
    assert_int_equal(rolled_after(*state, 0, 0), 1);
    assert_int_equal(rolled_after(*state, 9.5, 1), 1);
    assert_int_equal(rolled_after(*state, 1, 1), 3);
}

static void many_reports_are_rolled_up_within_a_second(void **state) {
    assert_int_equal(rolled_after(*state, 0, 0), 1);
    assert_int_equal(rolled_after(*state, 1.5, 4500), 4501);
}

static void a_report_is_kept_for_its_time_and_no_longer(void **state) {
    struct maintenance_case *test = *state;
    keep(test, HOUR);
    assert_int_equal(run_minutes(test, 60), 1);
    assert_int_equal(run_minutes(test, 1), 0);
    assert_int_equal(maintenance_kept_since(test->maintenance), clock_now() - HOUR * MICROSECONDS);
}

static void with_no_limit_nothing_is_ever_pruned(void **state) {
    struct maintenance_case *test = *state;
    assert_int_equal(run_minutes(test, 1), 1);
    keep(test, 0);
    advance_clock(10.0 * YEAR);
    assert_int_equal(run_minutes(test, 3), 1);
    assert_int_equal(maintenance_kept_since(test->maintenance), 0);
}

static void a_wall_clock_that_leaps_ahead_ages_nothing(void **state) {
    struct maintenance_case *test = *state;
    keep(test, 4 * HOUR);
    assert_int_equal(run_minutes(test, 0), 1);
    step_wall_clock(YEAR);
    assert_int_equal(run_minutes(test, 4 * 60), 1);
    assert_int_equal(run_minutes(test, 1), 0);
}

static void a_pruning_stops_when_the_time_to_keep_is_corrected(void **state) {
    struct maintenance_case *test = *state;
    rolled_after(test, 1, 5000);
    advance_clock(2 * HOUR);
    keep(test, HOUR);
    maintenance_tick(test->maintenance);
    keep(test, 0);
    tick(test);
    assert_int_equal(fixture_query(&test->fixture, "SELECT count(*) FROM samples"), 5001);
}

static void a_task_is_owed_until_it_has_begun_under_the_present_settings(void **state) {
    struct maintenance_case *test = *state;
    keep(test, HOUR);
    assert_true(maintenance_owed_tasks(test->maintenance) >> TASK_COUNTING & 1);
    maintenance_tick(test->maintenance);
    assert_true(maintenance_owed_tasks(test->maintenance) >> TASK_PRUNE_SHARES & 1);
    run_minutes(test, 1);
    assert_int_equal(maintenance_owed_tasks(test->maintenance), 0);
    keep(test, HOUR);
    assert_true(maintenance_owed_tasks(test->maintenance) >> TASK_PRUNE_SHARES & 1);
    keep(test, 0);
    assert_int_equal(maintenance_owed_tasks(test->maintenance), 0);
}

static void a_pruning_that_new_settings_stop_begins_again_at_once(void **state) {
    struct maintenance_case *test = *state;
    rolled_after(test, 1, 1);
    advance_clock(2 * HOUR);
    keep(test, YEAR);
    maintenance_tick(test->maintenance);
    keep(test, HOUR);
    assert_int_equal(run_minutes(test, 0), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_report_is_rolled_up_within_ten_seconds, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(many_reports_are_rolled_up_within_a_second, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_report_is_kept_for_its_time_and_no_longer, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(with_no_limit_nothing_is_ever_pruned, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_wall_clock_that_leaps_ahead_ages_nothing, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_pruning_stops_when_the_time_to_keep_is_corrected, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(
            a_task_is_owed_until_it_has_begun_under_the_present_settings, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_pruning_that_new_settings_stop_begins_again_at_once,
                                        set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
