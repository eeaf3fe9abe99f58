// When subscribers are told of a change.
#include "tests/unit/services_fixture.h"

static int set_up(void **state) {
    struct fixture *fixture = *state = allocate(sizeof *fixture);
    fixture_open(fixture);
    fixture_start(fixture, (struct commit_hook){0});
    return 0;
}

static int tear_down(void **state) {
    fixture_close(*state);
    free(*state);
    return 0;
}

static void many_marks_in_a_turn_are_one_call_to_those_who_asked(void **state) {
    struct fixture *fixture = *state;
    struct notifier *notifier = fixture->services.notifier;
    int both = 0, other = 0, gone = 0;
    notifier_subscribe(notifier, CHANGED_MINING | CHANGED_ACCESS, count_call, &both);
    notifier_subscribe(notifier, CHANGED_LEDGER, count_call, &other);
    notifier_subscribe(notifier, CHANGED_MINING, count_call, &gone);
    notifier_mark(notifier, CHANGED_MINING);
    notifier_mark(notifier, CHANGED_ACCESS);
    notifier_mark(notifier, CHANGED_MINING);
    notifier_unsubscribe(notifier, &gone);
    assert_int_equal(both, 0);
    uv_run(&fixture->loop, UV_RUN_NOWAIT);
    uv_run(&fixture->loop, UV_RUN_NOWAIT);
    assert_true(both == 1 && other == 0 && gone == 0);
}

static void mark_mining(void *notifier) {
    notifier_mark(notifier, CHANGED_MINING);
}

static void a_change_that_a_subscriber_marks_is_told_in_the_same_turn(void **state) {
    struct fixture *fixture = *state;
    struct notifier *notifier = fixture->services.notifier;
    int told = 0;
    notifier_subscribe(notifier, CHANGED_MINING, count_call, &told);
    notifier_subscribe(notifier, CHANGED_TIMELINE, mark_mining, notifier);
    notifier_mark(notifier, CHANGED_TIMELINE);
    uv_run(&fixture->loop, UV_RUN_NOWAIT);
    assert_int_equal(told, 1);
}

struct commit_order {
    struct writer *writer;
    bool changed, followed, apart;
};

static void write_change(struct db *db, void *payload) {
    (*(struct commit_order **)payload)->changed = true;
}

static void write_consequence(struct db *db, void *payload) {
    (*(struct commit_order **)payload)->followed = true;
}

static void follow_change(void *context) {
    struct commit_order *order = context;
    WRITER_QUEUE(order->writer, write_consequence, struct commit_order *) = order;
}

static void check_commit(struct db *db, void *context) {
    struct commit_order *order = context;
    order->apart |= order->changed != order->followed;
}

// This rests on the order in which libuv runs its prepare handles.
static void what_a_subscriber_writes_commits_with_the_change(void **state) {
    struct fixture fixture;
    struct commit_order order = {0};
    fixture_open(&fixture);
    fixture_start(&fixture, (struct commit_hook){check_commit, &order});
    order.writer = fixture.services.writer;
    notifier_subscribe(fixture.services.notifier, CHANGED_POSTED_JOBS, follow_change, &order);
    WRITER_QUEUE(order.writer, write_change, struct commit_order *) = &order;
    notifier_mark(fixture.services.notifier, CHANGED_POSTED_JOBS);
    fixture_sync(&fixture);
    fixture_close(&fixture);
    assert_true(order.followed && !order.apart);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(many_marks_in_a_turn_are_one_call_to_those_who_asked,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_change_that_a_subscriber_marks_is_told_in_the_same_turn,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(what_a_subscriber_writes_commits_with_the_change, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
