// The worker's leases, in the orders in which answers can arrive.
#include "tests/unit/testing.h"

#include "common/memory.h"
#include "worker/state/lease_queue.h"

static struct lease_queue leases;
static struct claims message;
static struct held_lease *subject;
static size_t server; // The one that leases come from.

static int set_up(void **state) {
    lease_queue_init(&leases);
    server = 0;
    return 0;
}

static int tear_down(void **state) {
    lease_queue_destroy(&leases);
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
    lease_queue_take_polled(&leases, lease_queue_add(&leases, lease_of(id, job), server, now),
                            after_job);
}

static void fetched(const char *id, const char *job, const char *job_when_asked, double now) {
    lease_queue_take_fetched(&leases, lease_queue_add(&leases, lease_of(id, job), server, now),
                             job_when_asked, now);
}

static bool compose(size_t to) {
    subject = lease_queue_compose(&leases, to, &message);
    return subject;
}

static void answer(void) {
    lease_queue_answered(&leases, subject, &message);
}

// Searches on, and finds a solution at every `spacing`-th nonce.
static void search(uint32_t count, uint32_t spacing) {
    static uint64_t solutions[5000];
    struct held_lease *held = lease_queue_to_search(&leases);
    size_t found = 0;
    for (uint32_t i = 0; i < count; i += spacing)
        solutions[found++] = held->dispatched + i;
    lease_queue_dispatched(&leases, held, held->dispatched + count);
    lease_queue_searched(&leases, held, count, solutions, found);
}

static void the_lease_fetched_ahead_follows_without_a_gap(void **state) {
    polled("1", "a", "", 0);
    assert_false(lease_queue_wants_lease(&leases, 1000, 1));
    search(4500, 5000);
    assert_true(lease_queue_wants_lease(&leases, 1000, 1));
    fetched("2", "a", "a", 1);
    assert_false(lease_queue_wants_lease(&leases, 1000, 1));
    assert_string_equal(leases.current->lease.id, "1");
    search(500, 5000);
    assert_string_equal(leases.current->lease.id, "2");
}

static void with_leases_under_a_second_long_the_next_is_always_wanted(void **state) {
    polled("1", "a", "", 0);
    for (int lease = 0; lease < 3; lease++) {
        assert_true(lease_queue_wants_lease(&leases, 8000, 0));
        fetched("2", "a", "a", 0);
        assert_false(lease_queue_wants_lease(&leases, 8000, 0));
        search(5000, 5000);
        assert_int_equal(lease_queue_to_search(&leases)->dispatched, 0);
    }
}

static void an_expired_mining_lease_is_mined_until_another_comes(void **state) {
    polled("1", "a", "", 0);
    assert_true(lease_queue_wants_lease(&leases, 1, 500));
    assert_string_equal(lease_queue_to_search(&leases)->lease.id, "1");
    fetched("2", "a", "a", 500);
    assert_string_equal(lease_queue_to_search(&leases)->lease.id, "2");
}

static void a_spare_mining_lease_does_not_hold_off_the_refresh(void **state) {
    polled("1", "a", "", 0);
    fetched("2", "a", "a", 0);
    assert_true(lease_queue_wants_lease(&leases, 1, 20));
    fetched("3", "a", "a", 20);
    assert_string_equal(leases.current->lease.id, "3");
    assert_null(leases.next);
}

static void a_fetch_that_a_poll_overtook_does_not_bring_back_the_old_job(void **state) {
    polled("1", "a", "", 0);
    polled("2", "b", "a", 1);
    fetched("3", "a", "a", 1);
    assert_string_equal(lease_queue_job(&leases), "b");
    assert_null(leases.next);
}

static void news_of_the_mining_job_does_not_interrupt_a_posted_one(void **state) {
    polled("1", "a", "", 0);
    fetched("2", "P", "a", 1);
    polled("3", "b", "a", 1);
    assert_string_equal(lease_queue_job(&leases), "P");
    search(5000, 5000);
    assert_string_equal(lease_queue_job(&leases), "b");
}

static void searched_never_runs_ahead_of_the_claims(void **state) {
    polled("1", "P", "", 0);
    search(5000, 2);
    lease_queue_confirm(&leases, NULL, 0);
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
    assert_true(TAILQ_EMPTY(&leases.all));
}

static void an_interrupted_lease_is_given_back_once_the_device_is_off_it(void **state) {
    polled("1", "P", "", 0);
    struct held_lease *held = leases.current;
    lease_queue_dispatched(&leases, held, 700);
    polled("2", "Q", "P", 0);
    assert_false(compose(0));
    lease_queue_searched(&leases, held, 700, NULL, 0);
    assert_false(compose(0));
    assert_ptr_equal(lease_queue_to_confirm(&leases, 0), held);
    lease_queue_confirm(&leases, NULL, 0);
    assert_true(compose(0));
    assert_string_equal(message.lease, "1");
    assert_true(message.release && message.searched == 700);
    answer();
    assert_false(compose(0));
}

static void searching_stops_before_claims_would_be_lost(void **state) {
    int count = 0;
    for (; count < 100; count++) {
        polled("1", "a", "", 0);
        if (!lease_queue_to_search(&leases))
            break;
        search(5000, 1);
    }
    assert_int_equal(count, 14);
    assert_int_equal(leases.claim_counts[0], 70000);

    lease_queue_drop(&leases, NULL);
    server = 1;
    polled("2", "a", "", 0);
    assert_non_null(lease_queue_to_search(&leases));
}

static void a_failed_device_gives_back_all_that_no_known_answer_followed(void **state) {
    polled("1", "P", "", 0);
    search(1000, 5000);
    assert_null(lease_queue_to_confirm(&leases, 0.5));
    assert_non_null(lease_queue_to_confirm(&leases, 1));
    lease_queue_confirm(&leases, NULL, 1);
    search(4000, 5000);
    assert_true(compose(0));
    assert_true(message.count == 2 && message.searched == 1000 && !message.release);
    answer();
    assert_false(compose(0));
    lease_queue_abandon(&leases);
    assert_true(compose(0));
    assert_true(message.release && message.searched == 1000);
}

static void a_lease_that_is_not_taken_up_is_given_back(void **state) {
    lease_queue_add(&leases, lease_of("1", "P"), 3, 0);
    assert_false(compose(0));
    assert_true(compose(3));
    assert_true(message.release && message.searched == 0);
}

static void claims_wait_for_their_own_server_until_they_are_handed_over(void **state) {
    polled("1", "a", "", 0);
    search(3000, 1000);
    assert_false(compose(1));
    subject = lease_queue_sample(&leases, 0, &message);
    assert_int_equal(message.count, 1);
    lease_queue_hand_over(&leases, 0, 1);
    answer();
    assert_false(compose(0));
    assert_true(compose(1));
    assert_true(message.count == 2 && leases.claim_counts[0] == 0 && leases.claim_counts[1] == 2);
}

static void nothing_more_is_said_of_a_forfeited_lease(void **state) {
    polled("1", "P", "", 0);
    search(1000, 100);
    struct held_lease *held = leases.current;
    lease_queue_dispatched(&leases, held, 2000);
    lease_queue_forfeit(&leases, held);
    lease_queue_searched(&leases, held, 1000, &(uint64_t){1500}, 1);
    lease_queue_confirm(&leases, NULL, 0);
    assert_false(compose(0));
    assert_true(TAILQ_EMPTY(&leases.all) && !leases.current && leases.claim_counts[0] == 0);
}

#define QUEUE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        QUEUE_TEST(the_lease_fetched_ahead_follows_without_a_gap),
        QUEUE_TEST(with_leases_under_a_second_long_the_next_is_always_wanted),
        QUEUE_TEST(an_expired_mining_lease_is_mined_until_another_comes),
        QUEUE_TEST(a_spare_mining_lease_does_not_hold_off_the_refresh),
        QUEUE_TEST(a_fetch_that_a_poll_overtook_does_not_bring_back_the_old_job),
        QUEUE_TEST(news_of_the_mining_job_does_not_interrupt_a_posted_one),
        QUEUE_TEST(searched_never_runs_ahead_of_the_claims),
        QUEUE_TEST(an_interrupted_lease_is_given_back_once_the_device_is_off_it),
        QUEUE_TEST(searching_stops_before_claims_would_be_lost),
        QUEUE_TEST(a_failed_device_gives_back_all_that_no_known_answer_followed),
        QUEUE_TEST(a_lease_that_is_not_taken_up_is_given_back),
        QUEUE_TEST(claims_wait_for_their_own_server_until_they_are_handed_over),
        QUEUE_TEST(nothing_more_is_said_of_a_forfeited_lease),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
