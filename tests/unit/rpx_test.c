// Portable RPX256, against published answers.
#include "tests/unit/vectors.h"

#include "kernels/bytes.h"
#include "kernels/goldilocks/field.h"
#include "kernels/rpx/grind.h"
#include "kernels/rpx/nodes.h"
#include "kernels/table.h"
#include "proto/range.h"

enum { WORDS_MAX = 32 };

static size_t read_words(const cJSON *vector, const char *field, uint64_t words[WORDS_MAX]) {
    size_t count = 0;
    const cJSON *word;
    cJSON_ArrayForEach (word, json_find(vector, field)) {
        assert_true(count < WORDS_MAX);
        words[count++] = strtoull(word->valuestring, NULL, 16);
    }
    return count;
}

static void read_node(const cJSON *vector, const char *field, uint8_t node[RPX_NODE_SIZE]) {
    uint64_t words[WORDS_MAX] = {0};
    assert_int_equal(read_words(vector, field, words), RPX_DIGEST);
    for (size_t i = 0; i < RPX_DIGEST; i++)
        store_be64(&node[8 * i], words[i]);
}

static void check_permutation(const cJSON *vector) {
    uint64_t state[WORDS_MAX], expected[WORDS_MAX];
    assert_int_equal(read_words(vector, "input", state), RPX_WIDTH);
    assert_int_equal(read_words(vector, "output", expected), RPX_WIDTH);
    rpx_permute(state);
    assert_memory_equal(state, expected, sizeof *state * RPX_WIDTH);
}

static void check_leaf(const cJSON *vector) {
    uint64_t words[WORDS_MAX];
    uint8_t node[RPX_NODE_SIZE], expected[RPX_NODE_SIZE];
    rpx_leaf(words, read_words(vector, "elements", words), node);
    read_node(vector, "digest", expected);
    assert_memory_equal(node, expected, sizeof node);
}

static void check_parent(const cJSON *vector) {
    uint8_t left[RPX_NODE_SIZE], right[RPX_NODE_SIZE], expected[RPX_NODE_SIZE];
    read_node(vector, "left", left);
    read_node(vector, "right", right);
    read_node(vector, "digest", expected);
    rpx_parent(left, right, left);
    assert_memory_equal(left, expected, sizeof left);
}

static unsigned number_of(const cJSON *vector, const char *field) {
    return (unsigned)cJSON_GetNumberValue(json_find(vector, field));
}

static void check_low_bits(const cJSON *vector) {
    struct rpx_grind grind = {
        {0}, number_of(vector, "nonce_lane"), number_of(vector, "out_lane"), true};
    uint64_t lanes[WORDS_MAX], nonce = 1;
    assert_int_equal(read_words(vector, "template", lanes), RPX_WIDTH);
    memcpy(grind.lanes, lanes, sizeof grind.lanes);
    while (rpx_grind_hash(&grind, nonce) >> (64 - number_of(vector, "bits")))
        nonce++;
    assert_int_equal(nonce, number_of(vector, "nonce"));
}

static void every_vector_is_right(void **state) {
    cJSON *file = read_vectors("rpx256.json");
    const cJSON *vectors = json_find(file, "vectors");
    check_each(vectors, "permutation.cases", check_permutation);
    check_each(vectors, "noncanonical_input.cases", check_permutation);
    check_each(vectors, "leaf.cases", check_leaf);
    check_each(vectors, "parent.cases", check_parent);
    check_each(vectors, "grind_low_bits.cases", check_low_bits);
    cJSON_Delete(file);
}

// From yetanotherco/lambda_vm. Lane 0 comes out as p + 1 unless the last reduction is whole.
static void outputs_are_canonical(void **state) {
    uint64_t lanes[RPX_WIDTH] = {0xd0ef41ebad8778e9, 0x8e24677845f3b69e, 0x816ebf6a68215e3d,
                                 0xd66d757b1d6fcf65, 0xf90133b757e5a919, 0x80d7fa0a98d603bc,
                                 0x46a48f10d2bb2f06, 0x81765607d57c88fa, 0xff25fe989f75600b,
                                 0x2cf2b934706686a4, 0x4c425692650179f3, 0xdae642f9601fc88a};
    rpx_permute(lanes);
    assert_int_equal(lanes[0], 1);
    assert_int_equal(lanes[11], 0x2829c2276a088359);
}

static void a_leaf_and_a_parent_are_the_published_ones(void **state) {
    uint8_t node[RPX_NODE_SIZE], children[2 * RPX_NODE_SIZE];
    rpx_leaf(&(uint64_t){0xcbbde049fdb7fb35}, 1, node);
    assert_hex(node, sizeof node,
               "e3992a5e63c39d49b1e29fc65bb54f9abaa47a6f748b581d1ea987053d9d8598");
    for (size_t i = 0; i < RPX_RATE; i++)
        store_be64(&children[8 * i], i);
    rpx_parent(children, &children[RPX_NODE_SIZE], node);
    assert_hex(node, sizeof node,
               "90240aa41e85a9fb9629b997e65b5ab54f41fa588b4f2376994e5dbec802ec02");
    rpx_leaf(NULL, 0, node);
    assert_memory_equal(node, (uint8_t[RPX_NODE_SIZE]){0}, sizeof node);
}

static void a_word_stands_for_its_residue(void **state) {
    for (uint64_t seed = 1, turn = 0; turn < 200; turn++) {
        uint64_t given[RPX_WIDTH], reduced[RPX_WIDTH];
        for (size_t i = 0; i < RPX_WIDTH; i++)
            reduced[i] = (given[i] = next_edge(&seed)) % GL_P;
        rpx_permute(given);
        rpx_permute(reduced);
        assert_memory_equal(given, reduced, sizeof given);
    }
}

static void many_nodes_are_what_each_would_be(void **state) {
    enum { COUNT = 42 };
    uint64_t seed = 1, words[COUNT + WORDS_MAX];
    struct rpx_record records[COUNT];
    uint8_t leaves[COUNT][RPX_NODE_SIZE], parents[COUNT / 2][RPX_NODE_SIZE], node[RPX_NODE_SIZE];
    fill_random(&seed, (uint8_t *)words, sizeof words);
    for (size_t i = 0; i < COUNT; i++)
        records[i] = (struct rpx_record){&words[i], i * 13 % WORDS_MAX};
    rpx_leaves(records, COUNT, leaves);
    rpx_parents((const uint8_t *)leaves, COUNT / 2, parents);
    for (size_t i = 0; i < COUNT; i++) {
        rpx_leaf(records[i].words, records[i].count, node);
        assert_memory_equal(node, leaves[i], sizeof node);
        rpx_parent(leaves[i - i % 2], leaves[i | 1], node);
        assert_memory_equal(node, parents[i / 2], sizeof node);
    }
}

static void a_node_with_a_word_of_p_is_not_canonical(void **state) {
    for (size_t i = 0; i < RPX_DIGEST; i++) {
        uint8_t node[RPX_NODE_SIZE] = {0};
        store_be64(&node[8 * i], GL_P - 1);
        assert_true(rpx_node_is_canonical(node));
        store_be64(&node[8 * i], GL_P);
        assert_false(rpx_node_is_canonical(node));
    }
}

static void reverse_turns_every_bit_round(void **state) {
    for (int bit = 0; bit < 64; bit++)
        assert_int_equal(rpx_grind_finish(&(struct rpx_grind){.reverse = true}, UINT64_C(1) << bit),
                         UINT64_C(1) << (63 - bit));
}

static void nonces_end_below_p(void **state) {
    struct error error;
    struct range range = {.count = 4, .stride = 3};
    store_be64(range.start, GL_P - 10);
    assert_succeeds(range_check(&range, &rpx_algo, &error));
    store_be64(range.start, GL_P - 9);
    assert_false(range_check(&range, &rpx_algo, &error));
    assert_contains(error.message, "room for 3");
    store_be64(range.start, GL_P);
    range.count = 0;
    assert_false(range_check(&range, &rpx_algo, &error));
    assert_contains(error.message, "below ffffffff00000001");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_vector_is_right),
        cmocka_unit_test(outputs_are_canonical),
        cmocka_unit_test(a_leaf_and_a_parent_are_the_published_ones),
        cmocka_unit_test(a_word_stands_for_its_residue),
        cmocka_unit_test(many_nodes_are_what_each_would_be),
        cmocka_unit_test(a_node_with_a_word_of_p_is_not_canonical),
        cmocka_unit_test(reverse_turns_every_bit_round),
        cmocka_unit_test(nonces_end_below_p),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
