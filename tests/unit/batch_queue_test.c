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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_batch_can_run_without_a_word_from_its_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
