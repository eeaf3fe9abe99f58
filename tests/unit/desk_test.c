// The worker's leases, in the orders in which answers can arrive.
#include "tests/unit/testing.h"

#include "common/memory.h"
#include "worker/desk.h"

static struct desk desk;
static struct claims message;

static int set_up(void **state) {
    desk_init(&desk);
    return 0;
}

static int tear_down(void **state) {
    desk_destroy(&desk);
    return 0;
}

// Jobs named in capitals are posted ones, with exact leases.
static struct lease *lease_of(const char *id, const char *job) {
    static struct lease lease;
    lease = (struct lease){.terms = {.range.count = 5000, .exact = *job <= 'Z'},
                           .expires_in_seconds = 20};
    COPY_TEXT(lease.id, id);
    COPY_TEXT(lease.job, job);
    return &lease;
}

// Searches on, and finds a solution at every `spacing`-th nonce.
static void search(uint32_t count, uint32_t spacing) {
    static uint64_t solutions[5000];
    struct holding *holding = desk_to_search(&desk);
    size_t found = 0;
    for (uint32_t i = 0; i < count; i += spacing)
        solutions[found++] = holding->dispatched + i;
    desk_dispatched(&desk, holding, holding->dispatched + count);
    desk_searched(&desk, holding, count, solutions, found);
}

static void the_lease_fetched_ahead_follows_without_a_gap(void **state) {
    desk_take_polled(&desk, lease_of("1", "a"), "", 0);
    assert_false(desk_wants_lease(&desk, 1000, 1));
    search(4500, 5000);
    assert_true(desk_wants_lease(&desk, 1000, 1));
    desk_take_fetched(&desk, lease_of("2", "a"), "a", 1);
    assert_false(desk_wants_lease(&desk, 1000, 1));
    assert_string_equal(desk.current->lease.id, "1");
    search(500, 5000);
    assert_string_equal(desk.current->lease.id, "2");
}

static void an_expired_mining_lease_is_mined_until_another_comes(void **state) {
    desk_take_polled(&desk, lease_of("1", "a"), "", 0);
    assert_true(desk_wants_lease(&desk, 1, 500));
    assert_string_equal(desk_to_search(&desk)->lease.id, "1");
    desk_take_fetched(&desk, lease_of("2", "a"), "a", 500);
    assert_string_equal(desk_to_search(&desk)->lease.id, "2");
}

static void a_spare_mining_lease_does_not_hold_off_the_refresh(void **state) {
    desk_take_polled(&desk, lease_of("1", "a"), "", 0);
    desk_take_fetched(&desk, lease_of("2", "a"), "a", 0);
    assert_true(desk_wants_lease(&desk, 1, 20));
    desk_take_fetched(&desk, lease_of("3", "a"), "a", 20);
    assert_string_equal(desk.current->lease.id, "3");
    assert_null(desk.next);
}

static void a_fetch_that_a_poll_overtook_does_not_bring_back_the_old_job(void **state) {
    desk_take_polled(&desk, lease_of("1", "a"), "", 0);
    desk_take_polled(&desk, lease_of("2", "b"), "a", 1);
    desk_take_fetched(&desk, lease_of("3", "a"), "a", 1);
    assert_string_equal(desk_job(&desk), "b");
    assert_null(desk.next);
}

static void news_of_the_mining_job_does_not_interrupt_a_posted_one(void **state) {
    desk_take_polled(&desk, lease_of("1", "a"), "", 0);
    desk_take_fetched(&desk, lease_of("2", "P"), "a", 1);
    desk_take_polled(&desk, lease_of("3", "b"), "a", 1);
    assert_string_equal(desk_job(&desk), "P");
    search(5000, 5000);
    assert_string_equal(desk_job(&desk), "b");
}

static void searched_never_runs_ahead_of_the_claims(void **state) {
    desk_take_polled(&desk, lease_of("1", "P"), "", 0);
    search(5000, 2);
    static const uint64_t searched[] = {2048, 4096, 5000};
    for (size_t i = 0; i < COUNT_OF(searched); i++) {
        assert_true(desk_compose(&desk, &message, 0));
        assert_true(desk_compose(&desk, &message, 0)); // Unanswered, so the same again.
        assert_int_equal(message.offsets[0], 2048 * i);
        assert_int_equal(message.searched, searched[i]);
        assert_false(message.release);
        desk_answered(&desk, &message, 0);
    }
    assert_false(desk_compose(&desk, &message, 0));
    assert_true(TAILQ_EMPTY(&desk.holdings));
}

static void an_interrupted_lease_is_given_back_once_the_device_is_off_it(void **state) {
    desk_take_polled(&desk, lease_of("1", "P"), "", 0);
    struct holding *holding = desk.current;
    desk_dispatched(&desk, holding, 700);
    desk_take_polled(&desk, lease_of("2", "Q"), "P", 0);
    assert_false(desk_compose(&desk, &message, 0));
    desk_searched(&desk, holding, 700, NULL, 0);
    assert_true(desk_compose(&desk, &message, 0));
    assert_string_equal(message.lease, "1");
    assert_true(message.release && message.searched == 700);
    desk_answered(&desk, &message, 0);
    assert_false(desk_compose(&desk, &message, 0));
}

static void searching_stops_before_claims_would_be_lost(void **state) {
    int leases = 0;
    for (; leases < 100; leases++) {
        desk_take_polled(&desk, lease_of("1", "a"), "", 0);
        if (!desk_to_search(&desk))
            break;
        search(5000, 1);
    }
    assert_int_equal(leases, 14);
    assert_int_equal(desk.claim_count, 70000);
}

#define DESK_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        DESK_TEST(the_lease_fetched_ahead_follows_without_a_gap),
        DESK_TEST(an_expired_mining_lease_is_mined_until_another_comes),
        DESK_TEST(a_spare_mining_lease_does_not_hold_off_the_refresh),
        DESK_TEST(a_fetch_that_a_poll_overtook_does_not_bring_back_the_old_job),
        DESK_TEST(news_of_the_mining_job_does_not_interrupt_a_posted_one),
        DESK_TEST(searched_never_runs_ahead_of_the_claims),
        DESK_TEST(an_interrupted_lease_is_given_back_once_the_device_is_off_it),
        DESK_TEST(searching_stops_before_claims_would_be_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
