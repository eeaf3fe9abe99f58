// Each share is stored once, whichever way it comes and whichever commits fail.
#include "tests/unit/testing.h"

#include "common/memory.h"
#include "db/pool/arrivals.h"
#include "kernels/bytes.h"

enum { NONCES = 1 << 17, BATCH_MAX = 12 };

struct arrivals_model {
    struct db *db;
    struct claim_batch *batch;
    bool stored[NONCES];
    int64_t count;
};

static int open_model(void **state) {
    struct error error;
    struct arrivals_model *model = *state = allocate(sizeof *model);
    assert_succeeds(model->db = db_open_writable(":memory:", &error));
    model->batch = allocate(sizeof *model->batch + BATCH_MAX * sizeof(struct judged_claim));
    model->batch->terms.algo = algo_at(0);
    return 0;
}

static int close_model(void **state) {
    struct arrivals_model *model = *state;
    db_close(model->db);
    free(model->batch);
    free(model);
    return 0;
}

static void add_claim(struct claim_batch *batch, uint64_t nonce, enum claim_status verdict) {
    store_be64(batch->claims[batch->count].nonce, nonce);
    batch->claims[batch->count++].verdict = verdict;
}

static void take_and_check(struct arrivals_model *model) {
    struct claim_batch *batch = model->batch;
    arrivals_take(model->db, batch, 1);
    for (size_t i = 0; i < batch->count; i++) {
        const struct judged_claim *claim = &batch->claims[i];
        bool *stored = &model->stored[load_be64(claim->nonce)];
        assert_int_equal(claim->status, *stored ? CLAIM_DUPLICATE : claim->verdict);
        *stored |= claim->status == CLAIM_ACCEPTED;
        model->count += claim->status == CLAIM_ACCEPTED;
    }
    batch->count = 0;
}

static void check_count(const struct arrivals_model *model) {
    arrivals_move(model->db);
    assert_int_equal(db_integer(model->db, "SELECT count(*) FROM shares", NULL), model->count);
    assert_int_equal(db_integer(model->db, "SELECT count(*) FROM arrivals", NULL), 0);
}

static void a_failed_commit_neither_forgets_a_share_nor_invents_one(void **state) {
    struct arrivals_model *model = *state;
    struct error error;
    uint64_t seed = 1;
    for (uint64_t turn = 0; turn < 5000; turn++) {
        for (uint64_t left = 1 + next_random(&seed) % BATCH_MAX; left > 0; left--)
            add_claim(model->batch, 8 * turn + next_random(&seed) % 40,
                      next_random(&seed) % 4 ? CLAIM_ACCEPTED : CLAIM_STALE);
        if (next_random(&seed) % 3 == 0) {
            db_begin(model->db, 0);
            arrivals_take(model->db, model->batch, 1);
            if (next_random(&seed) % 2)
                arrivals_move(model->db);
            db_fail(model->db, "the disk is full");
            assert_false(db_commit(model->db, &error));
        }
        db_begin(model->db, 0);
        take_and_check(model);
        assert_succeeds(db_commit(model->db, &error));
    }
    check_count(model);
}

static void more_can_arrive_between_moves_than_there_are_slots(void **state) {
    struct arrivals_model *model = *state;
    db_begin(model->db, 0);
    for (uint64_t i = 0; i < NONCES + 1000; i++) {
        add_claim(model->batch, NONCES - 1 - i % NONCES, CLAIM_ACCEPTED);
        take_and_check(model);
    }
    check_count(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_failed_commit_neither_forgets_a_share_nor_invents_one,
                                        open_model, close_model),
        cmocka_unit_test_setup_teardown(more_can_arrive_between_moves_than_there_are_slots,
                                        open_model, close_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
