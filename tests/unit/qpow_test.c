// Portable QPoW against published answers: a few that are kept here, and the whole file
// $ADIT_VECTORS/qpow.json where there is one.
#include "tests/unit/vectors.h"

#include "common/memory.h"
#include "kernels/qpow/hash.h"
#include "kernels/table.h"
#include "proto/difficulty.h"

struct input {
    uint8_t header[32], nonce[64], hash[64];
};

static struct input assert_hashes_to(const char *header, const char *nonce, const char *expected) {
    struct input input;
    struct error error;
    assert_succeeds(hex_parse(header, input.header, 32, &error));
    assert_succeeds(hex_parse(nonce, input.nonce, 64, &error));
    qpow_algo.hash(input.header, input.nonce, input.hash);
    assert_hex(input.hash, 64, expected);
    return input;
}

static struct difficulty parsed(const char *text) {
    struct difficulty difficulty;
    struct error error;
    assert_succeeds(difficulty_parse(&qpow_algo, text, &difficulty, &error));
    return difficulty;
}

// From Quantus-Network/quantus-miner and Quantus-Network/qp-poseidon.
static void hashes_match_the_reference_code(void **state) {
    static const char *const answers[][3] = {
        {"0000000000000000000000000000000000000000000000000000000000000000",
         "0000000000000000000000000000000000000000000000000000000000000000"
         "0000000000000000000000000000000000000000000000000000000000000000",
         "8e64e3d8e0f38f882e8501f9e525df0a95d2e91e9cfc32c9248d756fb07780e2"
         "f8fdca2c5a54441e6fcd8d774a5f6aae72f36d1c76bc19f691a0d4f6c607e8cc"},
        {"0000000000000000000000000000000000000000000000000000000000000000",
         "0000000000000000000000000000000000000000000000000000000000000000"
         "0000000000000000000000000000000000000000000000000000000000000001",
         "9a18eabb9d910135a553a511209963dfafd2dc62989e2e013c18d626fa17c66f"
         "d3899fc3fe2bcc88be8ce416a4bd15e9f157cc5b251112f93938b38617548f6c"},
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        assert_hashes_to(answers[i][0], answers[i][1], answers[i][2]);
}

static void a_mined_block_meets_its_difficulty_and_no_higher(void **state) {
    uint8_t hash[64];
    qpow_algo.hash(qpow_algo.known->template_bytes, qpow_algo.known->nonce, hash);
    assert_memory_equal(hash, qpow_algo.known->hash, 64);
    assert_true(algo_solves(&qpow_algo, hash, parsed("18517128").target));
    assert_false(algo_solves(&qpow_algo, hash, parsed("18517129").target));
    assert_false(algo_solves(&qpow_algo, hash, hash));
}

static const cJSON *get(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static void read_words(const cJSON *array, uint64_t *words, int count) {
    assert_int_equal(cJSON_GetArraySize(array), count);
    for (int i = 0; i < count; i++)
        words[i] = strtoull(cJSON_GetArrayItem(array, i)->valuestring, NULL, 16);
}

static void assert_state(const uint64_t *state, const cJSON *expected) {
    uint64_t words[POSEIDON2_WIDTH];
    read_words(expected, words, POSEIDON2_WIDTH);
    assert_memory_equal(state, words, sizeof words);
}

static void check_step(const cJSON *vector) {
    uint64_t state[POSEIDON2_WIDTH];
    read_words(get(vector, "input"), state, POSEIDON2_WIDTH);
    if (strcmp(text_of(vector, "step"), "external_layer") == 0)
        poseidon2_external(state);
    else if (strcmp(text_of(vector, "step"), "internal_layer") == 0)
        poseidon2_internal(state);
    else
        poseidon2_permute(state);
    assert_state(state, get(vector, "output"));
}

static void check_hash(const cJSON *vector) {
    struct input input = assert_hashes_to(text_of(vector, "header"), text_of(vector, "nonce"),
                                          text_of(vector, "hash"));
    uint64_t midstate[POSEIDON2_WIDTH];
    qpow_midstate(input.header, input.nonce, midstate);
    if (get(vector, "midstate"))
        assert_state(midstate, get(vector, "midstate"));
    if (get(vector, "highest_difficulty_met"))
        assert_true(algo_solves(&qpow_algo, input.hash,
                                parsed(text_of(vector, "highest_difficulty_met")).target));
}

static void check_target(const cJSON *vector) {
    assert_hex(parsed(text_of(vector, "difficulty")).target, 64, text_of(vector, "target"));
}

static void every_vector_in_the_file_passes(void **state) {
    cJSON *file = read_vectors("qpow.json");
    check_each(file, "steps", check_step);
    check_each(file, "hashes", check_hash);
    check_each(file, "blocks", check_hash);
    check_each(file, "targets", check_target);
    cJSON_Delete(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hashes_match_the_reference_code),
        cmocka_unit_test(a_mined_block_meets_its_difficulty_and_no_higher),
        cmocka_unit_test(every_vector_in_the_file_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
