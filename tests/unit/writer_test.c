// What the writer tells those who wait for it.
#include "tests/unit/testing.h"

#include "db/writer.h"

enum outcome { UNANSWERED, STORED, LOST };

static void note(void *outcome, bool stored) {
    assert_int_equal(*(enum outcome *)outcome, UNANSWERED);
    *(enum outcome *)outcome = stored ? STORED : LOST;
}

static void spoil(struct db *db, void *payload) {
    db_fail(db, "the disk is full");
}

static enum outcome close_after(write_apply *apply) {
    uv_loop_t loop;
    uv_loop_init(&loop);
    struct error error;
    struct db *db = db_open_writable(":memory:", &error);
    assert_succeeds(db);
    struct writer *writer = writer_open(&loop, db, (struct commit_hook){0});
    enum outcome outcome = UNANSWERED;
    writer_add(writer, apply, 0, note, &outcome);
    writer_close(writer);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&loop), 0);
    return outcome;
}

static void the_closing_commit_stores_what_is_left(void **state) {
    assert_int_equal(close_after(NULL), STORED);
}

static void a_closing_commit_that_fails_is_reported_as_lost(void **state) {
    assert_int_equal(close_after(spoil), LOST);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_closing_commit_stores_what_is_left),
        cmocka_unit_test(a_closing_commit_that_fails_is_reported_as_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
