// The batches of curves that a worker holds.
#include "worker/state/batch_queue.h"

#include "tests/unit/testing.h"

static void a_new_batch_can_run_without_a_word_from_its_server(void **state) {
    struct batch_queue batches = {0};
    TAILQ_INIT(&batches.all);
    struct held_batch *held = batch_queue_add(&batches, &(struct curve_batch){0}, 0, 1);
    assert_ptr_equal(batch_queue_find(&batches, HELD_WAITING), held);
    batch_queue_remove(&batches, held);
}

static void only_a_saved_batch_waits_for_memory_and_only_for_an_hour(void **state) {
    assert_false(held_batch_postpone(&(struct held_batch){.state = HELD_RUNNING}, 1));
    struct held_batch saved = {.state = HELD_RUNNING, .checkpoint = {"file"}};
    assert_true(held_batch_postpone(&saved, 1) && held_batch_postpone(&saved, 3600));
    assert_int_equal(saved.state, HELD_SHELVED);
    assert_false(held_batch_postpone(&saved, 3601));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_batch_can_run_without_a_word_from_its_server),
        cmocka_unit_test(only_a_saved_batch_waits_for_memory_and_only_for_an_hour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
