// How long the headers of /miner/header are remembered.
#include "tests/unit/testing.h"

#include "common/memory.h"
#include "server/getwork/sessions.h"

static void only_a_sessions_last_headers_are_recalled(void **state) {
    struct getwork_sessions sessions;
    struct worker worker = {0};
    getwork_sessions_init(&sessions);
    struct getwork_session *session = getwork_sessions_touch(&sessions, &worker, 0);
    for (int i = 0; i <= GETWORK_HEADERS_KEPT; i++)
        getwork_remember(session,
                         &(struct signed_lease){.job = i, .terms.template_bytes = {(uint8_t)i}});
    assert_null(getwork_recall(session, (uint8_t[TEMPLATE_MAX]){0}));
    assert_int_equal(getwork_recall(session, (uint8_t[TEMPLATE_MAX]){1})->job, 1);
    getwork_sessions_destroy(&sessions);
    assert_null(worker.getwork);
}

static void a_full_listener_has_room_again_after_15_idle_minutes(void **state) {
    struct getwork_sessions sessions;
    struct worker *workers = allocate((GETWORK_SESSIONS_MAX + 1) * sizeof *workers);
    struct worker *newcomer = &workers[GETWORK_SESSIONS_MAX];
    getwork_sessions_init(&sessions);
    for (size_t i = 0; i < GETWORK_SESSIONS_MAX; i++)
        assert_non_null(getwork_sessions_touch(&sessions, &workers[i], 0));
    assert_null(getwork_sessions_touch(&sessions, newcomer, 900));
    assert_non_null(getwork_sessions_touch(&sessions, &workers[0], 900));
    assert_non_null(getwork_sessions_touch(&sessions, newcomer, 901));
    assert_true(sessions.count == 2 && workers[0].getwork && !workers[1].getwork);
    getwork_sessions_destroy(&sessions);
    free(workers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_sessions_last_headers_are_recalled),
        cmocka_unit_test(a_full_listener_has_room_again_after_15_idle_minutes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
