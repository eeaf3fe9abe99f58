// When the supervisor kills a device's process, and when it starts it again.
#include "tests/unit/testing.h"

#include <math.h>

#include "common/memory.h"
#include "worker/supervisor/watchdog.h"

enum { HANG_SECONDS = 30, SEARCH = 1, CLIENT = 2 };

static struct device_watchdog watchdog;
static struct heartbeat heartbeat;

static int set_up(void **state) {
    watchdog = (struct device_watchdog){HANG_SECONDS};
    heartbeat.search_beat = 1000;
    heartbeat.client_beat = 1000;
    heartbeat.beating = true;
    return 0;
}

// Checks every half second, as the supervisor does, while the threads that are named beat. Returns
// the seconds until a verdict, which must be `expected`; or INFINITY if an hour brings none.
static double seconds_until(enum watchdog_verdict expected, unsigned threads, bool stopping) {
    for (int tick = 1; tick <= 2 * 3600; tick++) {
        if (threads & SEARCH)
            heartbeat.search_beat = heartbeat.search_beat + 1;
        if (threads & CLIENT)
            heartbeat.client_beat = heartbeat.client_beat + 1;
        enum watchdog_verdict verdict = watchdog_check(&watchdog, &heartbeat, stopping, 0.5);
        if (verdict != WATCHDOG_FINE) {
            assert_int_equal(verdict, expected);
            return tick / 2.0;
        }
    }
    return INFINITY;
}

static void a_process_whose_threads_both_beat_is_left_alone(void **state) {
    assert_true(isinf(seconds_until(WATCHDOG_HUNG, SEARCH | CLIENT, false)));
}

static void either_thread_falling_silent_is_a_hang(void **state) {
    for (unsigned beating = 0; beating < (SEARCH | CLIENT); beating++) {
        set_up(state);
        assert_int_equal(watchdog_check(&watchdog, &heartbeat, false, 0.5), WATCHDOG_FINE);
        assert_true(seconds_until(WATCHDOG_HUNG, beating, false) == HANG_SECONDS);
    }
}

static void starting_or_tuning_gets_three_minutes_more(void **state) {
    heartbeat.beating = false;
    assert_true(seconds_until(WATCHDOG_HUNG, CLIENT, false) == HANG_SECONDS + 180);
}

static void a_slow_start_is_not_held_against_the_work_that_follows(void **state) {
    heartbeat.beating = false;
    assert_int_equal(watchdog_check(&watchdog, &heartbeat, false, 100), WATCHDOG_FINE);
    heartbeat.beating = true;
    assert_true(seconds_until(WATCHDOG_HUNG, 0, false) == HANG_SECONDS + 0.5);
}

static void a_process_that_works_on_after_a_stop_gets_ten_seconds(void **state) {
    assert_true(seconds_until(WATCHDOG_SLOW_TO_STOP, SEARCH | CLIENT, true) == 10);
}

static void a_killed_process_is_stuck_after_three_seconds(void **state) {
    assert_true(isfinite(seconds_until(WATCHDOG_HUNG, 0, false)));
    watchdog_reset(&watchdog);
    assert_false(watchdog_check_killed(&watchdog, 2.5));
    assert_true(watchdog_check_killed(&watchdog, 0.5));
}

static void restarts_back_off_until_a_process_has_worked_for_a_minute(void **state) {
    static const unsigned delays[] = {0, 1, 3, 7, 15, 31, 60, 60};
    for (size_t i = 1; i < COUNT_OF(delays); i++)
        assert_int_equal(watchdog_restart_delay(delays[i - 1], 59), delays[i]);
    assert_int_equal(watchdog_restart_delay(60, 60), 1);
}

#define WATCHDOG_TEST(test) cmocka_unit_test_setup(test, set_up)

int main(void) {
    const struct CMUnitTest tests[] = {
        WATCHDOG_TEST(a_process_whose_threads_both_beat_is_left_alone),
        WATCHDOG_TEST(either_thread_falling_silent_is_a_hang),
        WATCHDOG_TEST(starting_or_tuning_gets_three_minutes_more),
        WATCHDOG_TEST(a_slow_start_is_not_held_against_the_work_that_follows),
        WATCHDOG_TEST(a_process_that_works_on_after_a_stop_gets_ten_seconds),
        WATCHDOG_TEST(a_killed_process_is_stuck_after_three_seconds),
        WATCHDOG_TEST(restarts_back_off_until_a_process_has_worked_for_a_minute),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
