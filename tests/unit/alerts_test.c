// When alerts begin and end at their default limits, and when the webhook is tried again.
#include <arpa/inet.h>
#include <unistd.h>

#include "tests/unit/fake_upstream.h"

#include "server/alerts/alerts.h"

enum { DELAY = 30, CHECK_SECONDS = 10, HOUR = 3600, DAY = 86400 };

struct alerts_case {
    struct fixture fixture;
    struct fake_upstreams fakes;
    struct ecm_scheduler scheduler;
    struct alert_settings settings;
    struct timeline *timeline;
    struct alerts *alerts;
    unsigned owed_tasks;
};

static void open_alerts(struct alerts_case *test, struct db *db) {
    struct fixture *fixture = &test->fixture;
    struct alert_sources sources = {
        &fixture->services, &test->settings,  &qpow_algo,           &fixture->folder,
        &test->fakes.pool,  &test->scheduler, test->fakes.failover, test->timeline,
    };
    test->alerts = alerts_open(&sources, db);
}

static int set_up(void **state) {
    struct alerts_case *test = *state = allocate(sizeof *test);
    struct fixture *fixture = &test->fixture;
    fixture_open(fixture);
    fake_upstreams_open(&test->fakes, fixture);
    scheduler_init(&test->scheduler, &test->fakes.pool.rules, NULL, NULL);
    test->settings.limits = (struct alert_limits){DELAY, .hot_celsius = 85, .slow_percent = 15};
    test->timeline =
        timeline_open(&fixture->services, &fixture->folder, fixture->record.secret, 1, fixture->db);
    open_alerts(test, fixture->db);
    fixture_start(fixture, (struct commit_hook){timeline_note, test->timeline});
    for (int i = 0; i < FAKE_UPSTREAMS; i++)
        fake_set_state(&test->fakes, (char)('a' + i), UPSTREAM_READY);
    return 0;
}

static int tear_down(void **state) {
    struct alerts_case *test = *state;
    fixture_sync(&test->fixture);
    alerts_close(test->alerts);
    fake_upstreams_close(&test->fakes);
    scheduler_destroy(&test->scheduler);
    fixture_close(&test->fixture);
    timeline_close(test->timeline);
    free(test);
    return 0;
}

// Returns how many alerts are open after a tick, and the checks that it may begin.
static size_t tick(struct alerts_case *test) {
    alerts_tick(test->alerts, test->owed_tasks);
    while (alerts_are_busy(test->alerts))
        uv_run(&test->fixture.loop, UV_RUN_ONCE);
    return alerts_open_count(test->alerts);
}

// Each letter is one run of the checks, ten seconds after the last. Before it the worker reports
// that it is hot (h) or cool (c), or is silent (.). Returns how many alerts were open after each.
static struct short_text run(struct alerts_case *test, const char *reports) {
    struct short_text counts = {""};
    for (size_t i = 0; reports[i]; i++) {
        advance_clock(CHECK_SECONDS);
        if (reports[i] != '.')
            fixture_report(&test->fixture, 1, "rig/gpu0", reports[i] == 'h' ? 85 : 84);
        counts.text[i] = (char)('0' + tick(test));
    }
    return counts;
}

static int64_t count_stored(struct alerts_case *test) {
    return fixture_query(&test->fixture, "SELECT count(*) FROM alerts");
}

static void heat_must_last_30_seconds_and_is_then_one_alert_however_long(void **state) {
    assert_string_equal(run(*state, "hhhchhhhhhhcchhcccc").text,
                        /* open:  */ "0000000111111111110");
    assert_int_equal(count_stored(*state), 1);
}

static void a_worker_is_silent_after_45_seconds_and_then_30_more(void **state) {
    assert_string_equal(run(*state, "c.........cccc").text,
                        /* open:  */ "00000000111110");
    assert_int_equal(count_stored(*state), 1);
}

static void a_hot_worker_that_falls_silent_is_not_taken_to_have_cooled(void **state) {
    assert_string_equal(run(*state, "hhhh............").text,
                        /* open:  */ "0001111111122222");
}

static void a_sick_upstream_is_an_alert_even_if_another_is_mined(void **state) {
    struct alerts_case *test = *state;
    fake_set_state(&test->fakes, 'b', UPSTREAM_NO_PEERS);
    assert_string_equal(run(test, ".....").text, "00011");
    fake_set_state(&test->fakes, 'b', UPSTREAM_READY);
    assert_string_equal(run(test, ".....").text, "11100");
}

static void doubt_about_the_books_waits_for_neither_the_next_run_nor_the_delay(void **state) {
    struct alerts_case *test = *state;
    assert_int_equal(tick(test), 0);
    struct stamp later = timeline_stamp(test->timeline);
    later.sequence++;
    timeline_see(test->timeline, later, "rig/gpu0");
    fixture_sync(&test->fixture);
    assert_int_equal(tick(test), 1);
}

// Opens the alerts again, as after a run that has left this alert open.
static void restart_with(struct alerts_case *test, enum alert_kind kind, const char *subject) {
    struct alert alert = alert_of(kind, subject, "it is unwell");
    alert.id = alert.began = clock_now();
    store_alert(test->fixture.services.writer, &alert);
    fixture_sync(&test->fixture);
    alerts_close(test->alerts);
    struct error error;
    struct db *db;
    assert_succeeds(db = db_open_readonly(test->fixture.folder.database, &error));
    db_begin(db, 0);
    open_alerts(test, db);
    assert_succeeds(db_commit(db, &error));
    db_close(db);
}

static void after_a_restart_a_task_is_failing_until_it_has_run(void **state) {
    struct alerts_case *test = *state;
    test->owed_tasks = 1U << TASK_PRUNE_SHARES;
    restart_with(test, ALERT_TASK_FAILING, "pruning shares");
    assert_string_equal(run(test, "......").text, "111111");
    test->owed_tasks = 0;
    assert_string_equal(run(test, "....").text, "1110");
}

static _Atomic bool has_more_steps;

static bool take_step(struct db *db, void *payload) {
    return has_more_steps;
}

static void steps_that_succeed_end_no_alert_until_the_task_is_done(void **state) {
    struct alerts_case *test = *state;
    struct writer *writer = test->fixture.services.writer;
    restart_with(test, ALERT_TASK_FAILING, "pruning shares");
    has_more_steps = true;
    writer_add_task(writer, TASK_PRUNE_SHARES, take_step, 0, NULL, NULL);
    struct short_text meanwhile = run(test, "......");
    has_more_steps = false;
    while (!writer_task_is_idle(writer, TASK_PRUNE_SHARES))
        uv_run(&test->fixture.loop, UV_RUN_ONCE);
    assert_string_equal(meanwhile.text, "111111");
    assert_string_equal(run(test, "....").text, "1110");
}

static void after_a_restart_an_upstream_has_a_minute_to_warn_again(void **state) {
    struct alerts_case *test = *state;
    fake_set_state(&test->fakes, 'b', UPSTREAM_STARTING);
    restart_with(test, ALERT_UPSTREAM_WARNING, "b");
    assert_string_equal(run(test, "........").text, "11122222");
    fake_set_state(&test->fakes, 'b', UPSTREAM_READY);
    assert_string_equal(run(test, ".........").text, "222111110");
}

static void after_a_restart_the_devnets_gpus_have_time_to_come_back(void **state) {
    struct alerts_case *test = *state;
    struct upstream *mined = &test->fakes.all[0]->upstream;
    static struct upstream_kind devnet;
    devnet = *mined->kind;
    devnet.worthless = true;
    mined->kind = &devnet;
    restart_with(test, ALERT_DEVNET_MINED, "devnet");
    assert_string_equal(run(test, "........").text, "11111110");
}

// Returns a socket that is bound and does not listen, so each post to the URL fails at once.
static int closed_webhook(struct webhook *webhook) {
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int port = socket(AF_INET, SOCK_STREAM, 0);
    assert_true(bind(port, (struct sockaddr *)&address, size) == 0 &&
                getsockname(port, (struct sockaddr *)&address, &size) == 0);
    snprintf(webhook->url, sizeof webhook->url, "http://127.0.0.1:%d/", ntohs(address.sin_port));
    return port;
}

static bool tick_posts(struct fixture *fixture, struct webhook_queue *queue) {
    webhook_queue_tick(queue);
    bool posted = webhook_queue_is_posting(queue);
    while (webhook_queue_is_posting(queue))
        uv_run(&fixture->loop, UV_RUN_ONCE);
    return posted;
}

static void a_failing_webhook_is_tried_ever_less_often_and_for_a_day(void **state) {
    struct fixture fixture;
    struct webhook webhook = {""};
    int port = closed_webhook(&webhook);
    fixture_open(&fixture);
    struct webhook_queue *queue = webhook_queue_open(&fixture.services, "", fixture.db);
    webhook_queue_configure(queue, &webhook, NULL);
    fixture_start(&fixture, (struct commit_hook){0});
    struct notice notice = {clock_now(), {ALERT_TEST, "webhook", "a test", 1, 1, 1}};
    store_alert(fixture.services.writer, &notice.alert);
    webhook_queue_add(queue, &notice);

    assert_true(tick_posts(&fixture, queue));
    static const int waits[] = {1, 3, 7, 15, 31, 60, 60};
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        advance_clock(waits[i] - 0.5);
        assert_false(tick_posts(&fixture, queue));
        advance_clock(0.5);
        assert_true(tick_posts(&fixture, queue));
    }
    webhook_queue_configure(queue, &webhook, NULL);
    assert_true(tick_posts(&fixture, queue));

    advance_clock(DAY - HOUR);
    assert_true(tick_posts(&fixture, queue));
    advance_clock(HOUR);
    assert_false(tick_posts(&fixture, queue));
    assert_int_equal(fixture_query(&fixture, "SELECT count(*) FROM notices"), 0);
    webhook_queue_close(queue);
    fixture_close(&fixture);
    close(port);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(
            heat_must_last_30_seconds_and_is_then_one_alert_however_long, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_worker_is_silent_after_45_seconds_and_then_30_more,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_hot_worker_that_falls_silent_is_not_taken_to_have_cooled,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_sick_upstream_is_an_alert_even_if_another_is_mined,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            doubt_about_the_books_waits_for_neither_the_next_run_nor_the_delay, set_up, tear_down),
        cmocka_unit_test_setup_teardown(after_a_restart_a_task_is_failing_until_it_has_run, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(steps_that_succeed_end_no_alert_until_the_task_is_done,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(after_a_restart_an_upstream_has_a_minute_to_warn_again,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(after_a_restart_the_devnets_gpus_have_time_to_come_back,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_failing_webhook_is_tried_ever_less_often_and_for_a_day,
                                        set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
