// The worker's leases, in the orders in which answers can arrive.
#include "tests/unit/testing.h"

#include "common/memory.h"
#include "worker/state/lease_queue.h"

static struct desk desk;
static struct claims message;
static struct holding *subject;
static size_t server; // The one that leases come from.

static int set_up(void **state) {
    desk_init(&desk);
    server = 0;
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

static void polled(const char *id, const char *job, const char *after_job, double now) {
    desk_take_polled(&desk, desk_hold(&desk, lease_of(id, job), server, now), after_job);
}

static void fetched(const char *id, const char *job, const char *asked_on, double now) {
    desk_take_fetched(&desk, desk_hold(&desk, lease_of(id, job), server, now), asked_on, now);
}

static bool compose(size_t to) {
    subject = desk_compose(&desk, to, &message);
    return subject;
}

static void answer(void) {
    desk_answered(&desk, subject, &message);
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
    polled("1", "a", "", 0);
    assert_false(desk_wants_lease(&desk, 1000, 1));
    search(4500, 5000);
    assert_true(desk_wants_lease(&desk, 1000, 1));
    fetched("2", "a", "a", 1);
    assert_false(desk_wants_lease(&desk, 1000, 1));
    assert_string_equal(desk.current->lease.id, "1");
    search(500, 5000);
    assert_string_equal(desk.current->lease.id, "2");
}

static void with_leases_under_a_second_long_the_next_is_always_wanted(void **state) {
    polled("1", "a", "", 0);
    for (int lease = 0; lease < 3; lease++) {
        assert_true(desk_wants_lease(&desk, 8000, 0));
        fetched("2", "a", "a", 0);
        assert_false(desk_wants_lease(&desk, 8000, 0));
        search(5000, 5000);
        assert_int_equal(desk_to_search(&desk)->dispatched, 0);
    }
}

static void an_expired_mining_lease_is_mined_until_another_comes(void **state) {
    polled("1", "a", "", 0);
    assert_true(desk_wants_lease(&desk, 1, 500));
    assert_string_equal(desk_to_search(&desk)->lease.id, "1");
    fetched("2", "a", "a", 500);
    assert_string_equal(desk_to_search(&desk)->lease.id, "2");
}

static void a_spare_mining_lease_does_not_hold_off_the_refresh(void **state) {
    polled("1", "a", "", 0);
    fetched("2", "a", "a", 0);
    assert_true(desk_wants_lease(&desk, 1, 20));
    fetched("3", "a", "a", 20);
    assert_string_equal(desk.current->lease.id, "3");
    assert_null(desk.next);
}

static void a_fetch_that_a_poll_overtook_does_not_bring_back_the_old_job(void **state) {
    polled("1", "a", "", 0);
    polled("2", "b", "a", 1);
    fetched("3", "a", "a", 1);
    assert_string_equal(desk_job(&desk), "b");
    assert_null(desk.next);
}

static void news_of_the_mining_job_does_not_interrupt_a_posted_one(void **state) {
    polled("1", "a", "", 0);
    fetched("2", "P", "a", 1);
    polled("3", "b", "a", 1);
    assert_string_equal(desk_job(&desk), "P");
    search(5000, 5000);
    assert_string_equal(desk_job(&desk), "b");
}

static void searched_never_runs_ahead_of_the_claims(void **state) {
    polled("1", "P", "", 0);
    search(5000, 2);
    desk_vouch(&desk, NULL, 0);
    static const uint64_t searched[] = {2048, 4096, 5000};
    for (size_t i = 0; i < COUNT_OF(searched); i++) {
        assert_true(compose(0));
        assert_true(compose(0)); // Unanswered, so the same again.
        assert_int_equal(message.offsets[0], 2048 * i);
        assert_int_equal(message.searched, searched[i]);
        assert_false(message.release);
        answer();
    }
    assert_false(compose(0));
    assert_true(TAILQ_EMPTY(&desk.holdings));
}

static void an_interrupted_lease_is_given_back_once_the_device_is_off_it(void **state) {
    polled("1", "P", "", 0);
    struct holding *holding = desk.current;
    desk_dispatched(&desk, holding, 700);
    polled("2", "Q", "P", 0);
    assert_false(compose(0));
    desk_searched(&desk, holding, 700, NULL, 0);
    assert_false(compose(0));
    assert_ptr_equal(desk_to_vouch(&desk, 0), holding);
    desk_vouch(&desk, NULL, 0);
    assert_true(compose(0));
    assert_string_equal(message.lease, "1");
    assert_true(message.release && message.searched == 700);
    answer();
    assert_false(compose(0));
}

static void searching_stops_before_claims_would_be_lost(void **state) {
    int leases = 0;
    for (; leases < 100; leases++) {
        polled("1", "a", "", 0);
        if (!desk_to_search(&desk))
            break;
        search(5000, 1);
    }
    assert_int_equal(leases, 14);
    assert_int_equal(desk.claim_counts[0], 70000);

    desk_drop(&desk, NULL);
    server = 1;
    polled("2", "a", "", 0);
    assert_non_null(desk_to_search(&desk));
}

static void a_failed_device_gives_back_all_that_no_known_answer_followed(void **state) {
    polled("1", "P", "", 0);
    search(1000, 5000);
    assert_null(desk_to_vouch(&desk, 0.5));
    assert_non_null(desk_to_vouch(&desk, 1));
    desk_vouch(&desk, NULL, 1);
    search(4000, 5000);
    assert_true(compose(0));
    assert_true(message.count == 2 && message.searched == 1000 && !message.release);
    answer();
    assert_false(compose(0));
    desk_abandon(&desk);
    assert_true(compose(0));
    assert_true(message.release && message.searched == 1000);
}

static void a_lease_that_is_not_taken_up_is_given_back(void **state) {
    desk_hold(&desk, lease_of("1", "P"), 3, 0);
    assert_false(compose(0));
    assert_true(compose(3));
    assert_true(message.release && message.searched == 0);
}

static void claims_wait_for_their_own_server_until_they_are_handed_over(void **state) {
    polled("1", "a", "", 0);
    search(3000, 1000);
    assert_false(compose(1));
    subject = desk_sample(&desk, 0, &message);
    assert_int_equal(message.count, 1);
    desk_hand_over(&desk, 0, 1);
    answer();
    assert_false(compose(0));
    assert_true(compose(1));
    assert_true(message.count == 2 && desk.claim_counts[0] == 0 && desk.claim_counts[1] == 2);
}

static void nothing_more_is_said_of_a_forfeited_lease(void **state) {
    polled("1", "P", "", 0);
    search(1000, 100);
    struct holding *holding = desk.current;
    desk_dispatched(&desk, holding, 2000);
    desk_forfeit(&desk, holding);
    desk_searched(&desk, holding, 1000, &(uint64_t){1500}, 1);
    desk_vouch(&desk, NULL, 0);
    assert_false(compose(0));
    assert_true(TAILQ_EMPTY(&desk.holdings) && !desk.current && desk.claim_counts[0] == 0);
}

#define DESK_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        DESK_TEST(the_lease_fetched_ahead_follows_without_a_gap),
        DESK_TEST(with_leases_under_a_second_long_the_next_is_always_wanted),
        DESK_TEST(an_expired_mining_lease_is_mined_until_another_comes),
        DESK_TEST(a_spare_mining_lease_does_not_hold_off_the_refresh),
        DESK_TEST(a_fetch_that_a_poll_overtook_does_not_bring_back_the_old_job),
        DESK_TEST(news_of_the_mining_job_does_not_interrupt_a_posted_one),
        DESK_TEST(searched_never_runs_ahead_of_the_claims),
        DESK_TEST(an_interrupted_lease_is_given_back_once_the_device_is_off_it),
        DESK_TEST(searching_stops_before_claims_would_be_lost),
        DESK_TEST(a_failed_device_gives_back_all_that_no_known_answer_followed),
        DESK_TEST(a_lease_that_is_not_taken_up_is_given_back),
        DESK_TEST(claims_wait_for_their_own_server_until_they_are_handed_over),
        DESK_TEST(nothing_more_is_said_of_a_forfeited_lease),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
