// Which upstream is mined, and which of them gets each block.
#include "tests/unit/fake_upstream.h"

struct failover_case {
    struct fixture fixture;
    struct fake_upstreams fakes;
};

static int set_up(void **state) {
    struct failover_case *test = *state = allocate(sizeof *test);
    fixture_open(&test->fixture);
    fake_upstreams_open(&test->fakes, &test->fixture);
    fixture_start(&test->fixture, (struct commit_hook){0});
    return 0;
}

static int tear_down(void **state) {
    struct failover_case *test = *state;
    fixture_sync(&test->fixture);
    fake_upstreams_close(&test->fakes);
    fixture_close(&test->fixture);
    free(test);
    return 0;
}

static struct fake_upstreams *fakes_of(void **state) {
    return &((struct failover_case *)*state)->fakes;
}

static void a_better_upstream_is_waited_for_until_its_time_is_up(void **state) {
    struct fake_upstreams *fakes = fakes_of(state);
    fake_set_state(fakes, 'b', UPSTREAM_READY);
    advance_clock(FAILOVER_SECONDS);
    failover_tick(fakes->failover);
    assert_string_equal(fakes->announced, "");
    advance_clock(0.1);
    failover_tick(fakes->failover);
    assert_string_equal(fakes->announced, "b");
    assert_int_equal(fakes->all[0]->upstream.state, UPSTREAM_UNREACHABLE);
}

static void the_first_that_is_ready_is_always_the_one_mined(void **state) {
    struct fake_upstreams *fakes = fakes_of(state);
    for (int i = 0; i < FAKE_UPSTREAMS; i++)
        fake_set_state(fakes, (char)('a' + i), UPSTREAM_SYNCING);
    for (uint64_t seed = 1, step = 0; step < 100; step++) {
        fake_set_state(fakes, (char)('a' + next_random(&seed) % FAKE_UPSTREAMS),
                       next_random(&seed) % 3 ? UPSTREAM_MUTE : UPSTREAM_READY);
        const struct upstream *first = NULL;
        for (int i = FAKE_UPSTREAMS; i-- > 0;)
            if (fakes->all[i]->upstream.state == UPSTREAM_READY)
                first = &fakes->all[i]->upstream;
        assert_ptr_equal(failover_mined(fakes->failover), first);
        assert_string_equal(fakes->announced, first ? upstream_name(first) : "none");
    }
}

static void nothing_is_mined_while_it_is_suspended(void **state) {
    struct fake_upstreams *fakes = fakes_of(state);
    fake_set_state(fakes, 'a', UPSTREAM_READY);
    failover_suspend(fakes->failover, true);
    fake_set_state(fakes, 'b', UPSTREAM_READY);
    assert_string_equal(fakes->announced, "none");
    failover_suspend(fakes->failover, false);
    assert_string_equal(fakes->announced, "a");
}

static void the_first_network_that_is_mined_shuts_out_every_other(void **state) {
    struct fake_upstreams *fakes = fakes_of(state);
    COPY_TEXT(fakes->all[0]->upstream.network.genesis, "11");
    COPY_TEXT(fakes->all[1]->upstream.network.genesis, "22");
    COPY_TEXT(fakes->all[2]->upstream.network.genesis, "11");
    fake_set_state(fakes, 'b', UPSTREAM_READY);
    fake_set_state(fakes, 'c', UPSTREAM_READY);
    fake_set_state(fakes, 'a', UPSTREAM_READY);
    failover_tick(fakes->failover);
    assert_int_equal(fakes->all[1]->upstream.state, UPSTREAM_REFUSED);
    fake_set_state(fakes, 'a', UPSTREAM_UNREACHABLE);
    assert_string_equal(fakes->announced, "c");
}

static void miners_are_woken_only_if_one_has_gone_without_a_header(void **state) {
    struct failover_case *test = *state;
    struct fake_upstreams *fakes = &test->fakes;
    int woken = 0;
    notifier_subscribe(test->fixture.services.notifier, CHANGED_MINING, count_call, &woken);
    fake_set_state(fakes, 'a', UPSTREAM_READY);
    fixture_sync(&test->fixture);
    assert_int_equal(woken, 0);

    struct unique_header first, second;
    assert_false(failover_make_header(fakes->failover, &first));
    fakes->all[0]->has_headers = true;
    fake_set_state(fakes, 'a', UPSTREAM_READY);
    fixture_sync(&test->fixture);
    assert_int_equal(woken, 1);
    assert_true(failover_make_header(fakes->failover, &first));
    assert_true(failover_make_header(fakes->failover, &second));
    assert_int_not_equal(first.extranonce, second.extranonce);
    notifier_unsubscribe(test->fixture.services.notifier, &woken);
}

static void a_block_goes_to_its_own_node_and_the_others_witness_it(void **state) {
    struct fake_upstreams *fakes = fakes_of(state);
    struct block block = {.job = fakes->all[1]->upstream.job};
    assert_true(failover_submit(fakes->failover, &block));
    for (int i = 0; i < FAKE_UPSTREAMS; i++) {
        assert_int_equal(fakes->all[i]->submitted, i == 1);
        assert_int_equal(fakes->all[i]->witnessed, i != 1);
    }
    COPY_TEXT(block.job.chain, "sia");
    assert_false(failover_submit(fakes->failover, &block));
}

static void a_block_whose_upstream_is_gone_is_followed_by_the_first(void **state) {
    struct fake_upstreams *fakes = fakes_of(state);
    failover_follow(fakes->failover,
                    &(struct block){.job = {.upstream = "old", .chain = "quantus"}});
    for (int i = 0; i < FAKE_UPSTREAMS; i++) {
        assert_int_equal(fakes->all[i]->owned, i == 0);
        assert_int_equal(fakes->all[i]->witnessed, i != 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_better_upstream_is_waited_for_until_its_time_is_up,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_first_that_is_ready_is_always_the_one_mined, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(nothing_is_mined_while_it_is_suspended, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_first_network_that_is_mined_shuts_out_every_other,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(miners_are_woken_only_if_one_has_gone_without_a_header,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_block_goes_to_its_own_node_and_the_others_witness_it,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_block_whose_upstream_is_gone_is_followed_by_the_first,
                                        set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
