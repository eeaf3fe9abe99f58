// Sia's v2 transactions, their multiproof, and the block that is made of them.
#include "tests/unit/testing.h"

#include "common/memory.h"
#include "server/upstream/sia/block.h"
#include "server/upstream/sia/wire.h"

// A template of minerd 0.3.4's, and all that follows the timestamp in a block that it accepted.
static const char real_template[] =
    "{\"version\":2,\"height\":1,\"curtime\":1,\"longpollid\":\"a\",\"previousblockhash\":"
    "\"ed09d090ad0d27f9575b4358657938b8b3feee89660efdf1fcbf18e195f26ef1\",\"target\":"
    "\"0101010101010101010101010101010101010101010101010101010101010101\",\"commitment\":"
    "\"bc6c11a7162e5e1959a78e2d870e4caefb6479feb41741d3501fa240b388b8e0\","
    "\"minerpayout\":[{\"data\":\""
    "00000060342340d5ab68b3071d0000008046f3c8adba987b3f8118f3fcbab4c963c5b1513006e599587ecba6a773"
    "f2ec"
    "\"}],\"transactions\":[{\"txtype\":\"2\",\"data\":\""
    "0201040000000000000100000000000000000000000000000002000000000000001c0f379114cfd3fd74fbfc63b1"
    "6bac1d8f302d7152eaadfd8bd8d3d7cd1ac00897870244c7f477b7debcca1ad552c0e742fbeb57c508ae1b74072b"
    "c01abcccdb82384ff08771642cf39c81214dcc481f21a654f137fa539b6348c18b5fb1493600000040eaed7446d0"
    "9c2c9f0c0000006cd7874e10f49db2fb58fff6d5856491a550e44b380583aa37aee3d2551b0c9600000000000000"
    "00010500000000000000000000000000000000000000000040eaed7446d09c2c9f0c000000"
    "\"},{\"txtype\":\"2\",\"data\":\""
    "0201040000000000000100000000000000010000000000000002000000000000006a503decf92cb8ffdaa4abc46f"
    "e6f3394542242375fc7f6be6fa1d8b44a8ea9397870244c7f477b7debcca1ad552c0e742fbeb57c508ae1b74072b"
    "c01abcccdbb7863d1c58a628a40e4b088d5c8b743c3a67d5c7360d613bfe85047daba8566f00000040eaed7446d0"
    "9c2c9f0c0000006cd7874e10f49db2fb58fff6d5856491a550e44b380583aa37aee3d2551b0c9600000000000000"
    "00010500000000000000000000000000000000000000000040eaed7446d09c2c9f0c000000"
    "\"}]}";
static const char real_body[] =
    "01000000000000000d000000000000001d07b368abd5402334600000008046f3c8adba987b3f8118f3fcbab4c963"
    "c5b1513006e599587ecba6a773f2ec0000000000000000010100000000000000bc6c11a7162e5e1959a78e2d870e"
    "4caefb6479feb41741d3501fa240b388b8e002000000000000000201040000000000000100000000000000000000"
    "0000000000000000000000000082384ff08771642cf39c81214dcc481f21a654f137fa539b6348c18b5fb1493600"
    "000040eaed7446d09c2c9f0c0000006cd7874e10f49db2fb58fff6d5856491a550e44b380583aa37aee3d2551b0c"
    "960000000000000000010500000000000000000000000000000000000000000040eaed7446d09c2c9f0c00000002"
    "0104000000000000010000000000000001000000000000000000000000000000b7863d1c58a628a40e4b088d5c8b"
    "743c3a67d5c7360d613bfe85047daba8566f00000040eaed7446d09c2c9f0c0000006cd7874e10f49db2fb58fff6"
    "d5856491a550e44b380583aa37aee3d2551b0c960000000000000000010500000000000000000000000000000000"
    "000000000040eaed7446d09c2c9f0c000000040000000000000097870244c7f477b7debcca1ad552c0e742fbeb57"
    "c508ae1b74072bc01abcccdb";

static void a_real_template_gives_the_block_that_minerd_accepted(void **state) {
    struct sia_template decoded = {0};
    struct error error;
    cJSON *json = cJSON_Parse(real_template);
    assert_succeeds(sia_template_decode(json, &decoded, &error));
    assert_succeeds(sia_block_prepare(&decoded, &(struct rpc_reply){""}, &error));
    assert_string_equal(decoded.fetched.revision.body, real_body);
    free(decoded.fetched.revision.body);

    decoded.fetched.revision.reward = 1;
    assert_false(sia_block_prepare(&decoded, &(struct rpc_reply){""}, &error));
    assert_contains(error.message, "fees are as much as its whole payout");
    sia_template_clear(&decoded);
    cJSON_Delete(json);
}

// In these tests a node's hash names its place.
static void write_node(FILE *file, unsigned level, uint64_t place) {
    for (int i = 0; i < 2; i++) {
        sia_write_number(file, level);
        sia_write_number(file, place);
    }
}

static unsigned height_of(uint64_t index, uint64_t count) {
    unsigned height = 0;
    while ((index ^ count) >> height > 1)
        height++;
    return height;
}

static void write_siblings(FILE *file, uint64_t index, unsigned height) {
    for (unsigned level = 0; level < height; level++)
        write_node(file, level, (index >> level) ^ 1);
}

// NOLINTNEXTLINE(misc-no-recursion): the trees are small.
static void write_unused_subtrees(FILE *file, unsigned used, unsigned level, unsigned place) {
    if (!(used >> (place << level) & ((1U << (1U << level)) - 1))) {
        write_node(file, level, place);
    } else if (level > 0) {
        write_unused_subtrees(file, used, level - 1, 2 * place);
        write_unused_subtrees(file, used, level - 1, 2 * place + 1);
    }
}

enum { SMALL_COUNT_MAX = 13, SMALL_HEIGHT_MAX = 3 };

// `used` has a bit for each leaf.
static void write_expected_multiproof(FILE *file, unsigned count, unsigned used) {
    unsigned last = used ? 31 - (unsigned)__builtin_clz(used) : 0, lowest = height_of(last, count);
    sia_write_number(file, used ? count >> lowest << lowest : 0);
    for (unsigned height = 0; height <= SMALL_HEIGHT_MAX; height++) {
        unsigned place = (count >> height) - 1;
        if (count >> height & 1 && used >> (place << height) & ((1U << (1U << height)) - 1))
            write_unused_subtrees(file, used, height, place);
    }
}

static void assert_same_and_free(struct text_buffer *a, struct text_buffer *b) {
    char *first = text_buffer_close(a), *second = text_buffer_close(b);
    assert_int_equal(a->size, b->size);
    assert_memory_equal(first, second, a->size);
    free(first);
    free(second);
}

static void check_multiproof(unsigned count, unsigned used, uint64_t *seed) {
    struct text_buffer all, made, expected;
    struct multiproof proof = {0};
    struct error error;
    text_buffer_open(&all);
    for (unsigned index = 0; index < count; index++)
        write_siblings(all.file, index, SMALL_HEIGHT_MAX);
    uint8_t(*siblings)[SMALL_HEIGHT_MAX * ID_SIZE] = (void *)text_buffer_close(&all);
    // In any order, and with repeats.
    for (unsigned added = 0; added != used;) {
        unsigned index = (unsigned)(next_random(seed) % count);
        if (used >> index & 1)
            multiproof_add(&proof,
                           (struct sia_leaf){index, height_of(index, count), siblings[index]});
        added |= used & 1U << index;
    }
    assert_succeeds(multiproof_write(&proof, text_buffer_open(&made), &error));
    write_expected_multiproof(text_buffer_open(&expected), count, used);
    assert_same_and_free(&made, &expected);
    free(proof.leaves);
    free(siblings);
}

static void every_set_of_leaves_in_small_trees_gets_its_multiproof(void **state) {
    uint64_t seed = 1;
    for (unsigned count = 1; count <= SMALL_COUNT_MAX; count++)
        for (unsigned used = 0; used < 1U << count; used++)
            check_multiproof(count, used, &seed);
}

static void leaves_that_no_row_of_trees_has_are_refused(void **state) {
    static const uint8_t siblings[63 * ID_SIZE];
    static const struct sia_leaf pairs[][2] = {
        {{0, 2, siblings}, {8, 2, siblings}}, // Two trees of one height.
        {{4, 2, siblings}, {4, 2, siblings}}, // A tree in an odd place would have been joined.
        {{0, 1, siblings}, {1, 2, siblings}},
        {{UINT64_MAX, 0, siblings}, {0, 63, siblings}},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        struct multiproof proof = {0};
        struct text_buffer buffer;
        struct error error;
        multiproof_add(&proof, pairs[i][0]);
        multiproof_add(&proof, pairs[i][1]);
        assert_false(multiproof_write(&proof, text_buffer_open(&buffer), &error));
        assert_contains(error.message, "another chain state");
        free(text_buffer_close(&buffer));
        free(proof.leaves);
    }
}

// Writes a random transaction twice: as a template has it, and as a block does.
struct maker {
    uint64_t seed;
    struct text_buffer whole, stripped;
    size_t leaves;
    uint128 fee;
};

static unsigned below(struct maker *maker, unsigned limit) {
    return (unsigned)(next_random(&maker->seed) % limit);
}

static unsigned put_byte(struct maker *maker, unsigned byte) {
    fputc((int)byte, maker->whole.file);
    fputc((int)byte, maker->stripped.file);
    return byte;
}

static uint64_t put_number(struct maker *maker, uint64_t number) {
    sia_write_number(maker->whole.file, number);
    sia_write_number(maker->stripped.file, number);
    return number;
}

static void put_random(struct maker *maker, size_t size) {
    while (size-- > 0)
        put_byte(maker, below(maker, 256));
}

static void put_list(struct maker *maker, size_t item_size) {
    put_random(maker, put_number(maker, below(maker, 3)) * item_size);
}

static void put_element(struct maker *maker, size_t size) {
    if (below(maker, 4) == 0) {
        put_number(maker, UINT64_C(10101010101010101010));
        put_list(maker, 32);
    } else {
        uint64_t index = put_number(maker, next_random(&maker->seed));
        unsigned height = below(maker, 64);
        sia_write_number(maker->whole.file, height);
        write_siblings(maker->whole.file, index, height);
        sia_write_number(maker->stripped.file, 0);
        maker->leaves++;
    }
    put_random(maker, size);
}

// NOLINTNEXTLINE(misc-no-recursion): a policy has a fifth of a child on average.
static void put_policy(struct maker *maker) {
    unsigned kind = put_byte(maker, 1 + below(maker, 7));
    if (kind == 5) {
        put_random(maker, 1);
        for (unsigned left = put_byte(maker, below(maker, 4)); left > 0; left--)
            put_policy(maker);
    } else if (kind == 7) {
        put_random(maker, 8);
        for (uint64_t left = put_number(maker, below(maker, 3)); left > 0; left--) {
            put_random(maker, 16);
            put_list(maker, 1);
        }
        put_random(maker, 8);
    } else {
        put_random(maker, kind <= 2 ? 8 : 32);
    }
}

static void put_input(struct maker *maker, size_t size) {
    put_element(maker, size);
    put_byte(maker, 1);
    for (unsigned depth = below(maker, 50) ? 0 : 1024; depth > 0; depth--) {
        put_byte(maker, 5);
        put_byte(maker, 1);
        put_byte(maker, 1);
    }
    put_policy(maker);
    put_list(maker, 64);
    put_list(maker, 32);
}

static void put_resolution(struct maker *maker) {
    put_element(maker, 424);
    unsigned kind = put_byte(maker, below(maker, 3));
    if (kind == 0) {
        put_random(maker, 648);
    } else if (kind == 1) {
        put_element(maker, 136);
        put_list(maker, 32);
    }
}

static void put_item(struct maker *maker, unsigned field) {
    static const size_t sizes[] = {88, 48, 120, 40, 392, 816, 0, 32, 1};
    if (field == 0 || field == 2) {
        put_input(maker, sizes[field]);
    } else if (field == 5) {
        put_element(maker, sizes[field]);
    } else if (field == 6) {
        put_resolution(maker);
    } else {
        put_random(maker, sizes[field]);
    }
    if (field == 7) {
        put_list(maker, 1);
        put_list(maker, 1);
        put_random(maker, 64);
    }
}

// Closes the whole form, and leaves the stripped one open.
static struct sia_transaction make_transaction(struct maker *maker, uint64_t seed) {
    *maker = (struct maker){seed};
    text_buffer_open(&maker->whole);
    text_buffer_open(&maker->stripped);
    put_byte(maker, 2);
    uint64_t mask = put_number(maker, below(maker, 1 << 11));
    for (unsigned field = 0; field < 9; field++)
        for (uint64_t left = mask >> field & 1 ? put_number(maker, 1 + below(maker, 2)) : 0;
             left > 0; left--)
            put_item(maker, field);
    put_random(maker, mask >> 9 & 1 ? 32 : 0);
    if (mask >> 10) {
        maker->fee = put_number(maker, next_random(&maker->seed));
        maker->fee |= (uint128)put_number(maker, next_random(&maker->seed)) << 64;
    }
    uint8_t *bytes = (uint8_t *)text_buffer_close(&maker->whole);
    return (struct sia_transaction){bytes, maker->whole.size};
}

static void a_transaction_loses_its_proofs_and_nothing_else(void **state) {
    for (uint64_t seed = 0; seed < 3000; seed++) {
        struct maker maker;
        struct sia_transaction transaction = make_transaction(&maker, seed);
        struct text_buffer made;
        struct multiproof proof = {0};
        struct error error;
        uint128 fee;
        assert_succeeds(
            sia_transaction_strip(&transaction, text_buffer_open(&made), &proof, &fee, &error));
        assert_same_and_free(&made, &maker.stripped);
        assert_true(fee == maker.fee);
        assert_int_equal(proof.count, maker.leaves);
        for (const struct sia_leaf *leaf = proof.leaves; proof.count-- > 0; leaf++)
            assert_true(!leaf->height || load_le64(&leaf->siblings[8]) == (leaf->index ^ 1));
        free(proof.leaves);
        free(transaction.bytes);
    }
}

// On a copy of just that size, so that a sanitizer sees a read past the end.
static void assert_refused(const uint8_t *bytes, size_t size, const char *cause) {
    struct sia_transaction copy = {memcpy(allocate(size), bytes, size), size};
    struct text_buffer buffer;
    struct multiproof proof = {0};
    struct error error;
    assert_false(
        sia_transaction_strip(&copy, text_buffer_open(&buffer), &proof, &(uint128){0}, &error));
    assert_contains(error.message, cause);
    free(text_buffer_close(&buffer));
    free(proof.leaves);
    free(copy.bytes);
}

static void a_transaction_of_any_other_length_is_refused(void **state) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct maker maker;
        struct sia_transaction transaction = make_transaction(&maker, seed);
        for (size_t size = 0; size < transaction.size; size++)
            assert_refused(transaction.bytes, size, "is cut short");
        assert_refused(transaction.bytes, transaction.size + 1, "goes on past"); // With its NUL.
        free(text_buffer_close(&maker.stripped));
        free(transaction.bytes);
    }
}

static void what_is_unknown_or_too_many_is_named(void **state) {
    enum { MASK = 1, COUNT = 9, PROOF = 25, POLICY = 121, RESOLUTION = 457 };
    static const struct {
        uint8_t bytes[2200];
        const char *cause;
    } cases[] = {
        {{3}, "is not of version 2"},
        {{2, [MASK + 1] = 8}, "a field of an unknown kind"},
        {{2, 2, [COUNT + 7] = 0x10}, "is cut short"}, // 2^60 outputs take 0 bytes, modulo 2^64.
        {{2, 1, [COUNT] = 1, [PROOF + 7] = 8}, "is cut short"},
        {{2, 1, [COUNT] = 1, [PROOF] = 64}, "proof that is too long"},
        {{2, 1, [COUNT] = 1, [POLICY] = 2}, "policy of an unknown version"},
        {{2, 1, [COUNT] = 1, [POLICY] = 1, 8}, "policy of an unknown kind"},
        {{2, 64, [COUNT] = 1, [RESOLUTION] = 3}, "resolves a contract in an unknown way"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i].bytes, sizeof cases[i].bytes, cases[i].cause);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_real_template_gives_the_block_that_minerd_accepted),
        cmocka_unit_test(every_set_of_leaves_in_small_trees_gets_its_multiproof),
        cmocka_unit_test(leaves_that_no_row_of_trees_has_are_refused),
        cmocka_unit_test(a_transaction_loses_its_proofs_and_nothing_else),
        cmocka_unit_test(a_transaction_of_any_other_length_is_refused),
        cmocka_unit_test(what_is_unknown_or_too_many_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
