// The Merkle library on the CPU, through its public header.
#include "tests/unit/merkle_cases.h"

#include <pthread.h>

#include "kernels/bytes.h"

static const struct adit_merkle_options on_cpu = {.device = ADIT_MERKLE_CPU};
static struct adit_merkle_error cause;

static struct adit_merkle_tree tree_of(const struct example *example) {
    return (struct adit_merkle_tree){example->nodes, example->shape.nodes};
}

static void assert_builds(const struct example *example, uint64_t threads) {
    struct adit_merkle_options options = {.device = ADIT_MERKLE_CPU, .threads = threads};
    struct adit_merkle_tree tree = tree_of(example);
    struct adit_merkle_node root;
    assert_ok(adit_merkle_build(&example->matrix, &tree, &root, &options, &cause));
    assert_memory_equal(example->nodes, example->expected, example->tree_bytes);
    assert_memory_equal(&root, example->expected, sizeof root);
}

static void check_tree(const cJSON *vector) {
    struct example example = example_read(vector);
    assert_builds(&example, 0);
    example_specify(&example);
    assert_memory_equal(example.nodes, example.expected, example.tree_bytes);
    example_free(&example);
}

static void trees_match_the_vectors(void **state) {
    check_known("trees", check_tree);
}

static void trees_of_any_shape_are_as_specified(void **state) {
    uint64_t seed = 1;
    for (unsigned i = 0; i < 12 * KINDS; i++) {
        uint64_t rows = UINT64_C(2) << next_random(&seed) % 6;
        struct example example = example_fill(random_matrix(i % KINDS, rows, 12, &seed), &seed);
        example_specify(&example);
        assert_builds(&example, 0);
        example_free(&example);
    }
}

static void the_number_of_threads_changes_nothing(void **state) {
    uint64_t seed = 2;
    struct example example = example_fill((struct adit_merkle_matrix){NULL, 0, 2048, 5}, &seed);
    example_specify(&example);
    for (uint64_t threads = 1; threads <= 4096; threads *= 8)
        assert_builds(&example, threads);
    example_free(&example);
}

static void a_word_changes_the_root_only_if_a_leaf_holds_it(void **state) {
    uint64_t seed = 3;
    for (unsigned kind = 0; kind < KINDS; kind++) {
        struct example example = example_fill(random_matrix(kind, 4, 3, &seed), &seed);
        struct adit_merkle_node root, changed;
        assert_ok(adit_merkle_root(&example.matrix, &root, &on_cpu, &cause));
        uint64_t telling = 0;
        for (uint64_t i = 0; i < example.shape.words; i++) {
            example.words[i] ^= 1;
            assert_ok(adit_merkle_root(&example.matrix, &changed, &on_cpu, &cause));
            telling += memcmp(&root, &changed, sizeof root) != 0;
            example.words[i] ^= 1;
        }
        assert_int_equal(telling, example.shape.leaves * example.shape.leaf_words);
        example_free(&example);
    }
}

static void check_permutation(const cJSON *vector) {
    enum { COUNT = 71 };
    uint64_t states[COUNT][RPX_WIDTH], expected[RPX_WIDTH];
    for (size_t i = 0; i < COUNT; i++)
        read_words(vector, "input", states[i], RPX_WIDTH);
    assert_int_equal(read_words(vector, "output", expected, RPX_WIDTH), RPX_WIDTH);
    assert_ok(adit_merkle_permute(*states, COUNT, ADIT_MERKLE_HOST_MEMORY, &on_cpu, &cause));
    for (size_t i = 0; i < COUNT; i++)
        assert_memory_equal(states[i], expected, sizeof expected);
}

static void the_probe_matches_the_vectors(void **state) {
    check_known("permutations", check_permutation);
}

static void assert_only_the_true_opening_verifies(const struct example *example,
                                                  struct adit_merkle_opening *opening) {
    const struct adit_merkle_shape *shape = &example->shape;
    const struct adit_merkle_node *root = example->nodes;
    assert_ok(adit_merkle_verify(shape, root, opening, &cause));
    opening->words[opening->word_count - 1] ^= 2;
    assert_refused(adit_merkle_verify(shape, root, opening, &cause), REJECTED, "another root");
    opening->words[opening->word_count - 1] ^= 2;
    for (uint64_t height = 0; height < shape->depth; height++) {
        struct adit_merkle_opening moved = *opening;
        moved.leaf ^= UINT64_C(1) << height;
        assert_refused(adit_merkle_verify(shape, root, &moved, &cause), REJECTED, "another root");
        opening->path[height].bytes[31] ^= 1;
        assert_refused(adit_merkle_verify(shape, root, opening, &cause), REJECTED, "another root");
        opening->path[height].bytes[31] ^= 1;
    }
}

static void every_leaf_opens_and_only_truly(void **state) {
    uint64_t seed = 4, words[32];
    struct adit_merkle_node path[3];
    for (unsigned i = 0; i < 3 * KINDS; i++) {
        struct example example =
            example_fill(random_matrix(i % KINDS, UINT64_C(2) << i / KINDS, 5, &seed), &seed);
        struct adit_merkle_tree tree = tree_of(&example);
        assert_ok(adit_merkle_build(&example.matrix, &tree, NULL, &on_cpu, &cause));
        struct adit_merkle_opening opening = {0, words, example.shape.leaf_words, path,
                                              example.shape.depth};
        for (; opening.leaf < example.shape.leaves; opening.leaf++) {
            assert_ok(adit_merkle_open(&example.matrix, &tree, &opening, NULL, &cause));
            for (uint64_t k = 0; k < opening.word_count; k++)
                assert_int_equal(words[k],
                                 example.words[specified_offset(&example.matrix, opening.leaf, k)]);
            assert_only_the_true_opening_verifies(&example, &opening);
        }
        assert_refused(adit_merkle_open(&example.matrix, &tree, &opening, NULL, &cause), BAD_SHAPE,
                       "there is no leaf");
        example_free(&example);
    }
}

// The sibling is made up, so that it has a word small enough to have a twin.
static void a_second_spelling_of_an_opening_is_rejected(void **state) {
    struct adit_merkle_shape shape;
    assert_ok(adit_merkle_measure(&(struct adit_merkle_matrix){NULL, 0, 4, 1}, &shape, &cause));
    uint64_t words[] = {1, 2, 0};
    struct adit_merkle_node path[2] = {0}, root;
    struct adit_merkle_opening opening = {0, words, 2, path, 1};
    rpx_leaf(words, 2, root.bytes);
    rpx_parent(root.bytes, path[0].bytes, root.bytes);
    assert_ok(adit_merkle_verify(&shape, &root, &opening, &cause));

#define assert_rejects(...)                                                                        \
    assert_int_equal(                                                                              \
        adit_merkle_verify(&shape, &root, &(struct adit_merkle_opening){__VA_ARGS__}, NULL),       \
        ADIT_MERKLE_REJECTED)
    assert_rejects(2, words, 2, path, 1);
    assert_rejects(0, words, 3, path, 1);
    assert_rejects(0, words, 2, path, 2);
    assert_rejects(0, words, 2, path, 0);
    store_be64(&path[0].bytes[24], GL_P);
    assert_refused(adit_merkle_verify(&shape, &root, &opening, &cause), REJECTED,
                   "node 0 of the path has a word of p or more");
    store_be64(root.bytes, GL_P);
    assert_refused(adit_merkle_verify(&shape, &root, &opening, &cause), REJECTED,
                   "the root has a word of p or more");
    shape.leaves = 3;
    assert_refused(adit_merkle_verify(&shape, &root, &opening, &cause), BAD_SHAPE, "3 leaves");
}

static void an_unsupported_shape_is_refused_with_its_numbers(void **state) {
    static const struct {
        struct adit_merkle_matrix matrix;
        const char *words;
    } cases[] = {
        {{.rows = 1, .columns = 1}, "rows must be a power of two from 2 to 2^40, not 1"},
        {{.rows = 24, .columns = 1}, "not 24"},
        {{.rows = UINT64_C(1) << 63, .columns = 1}, "not 9223372036854775808"},
        {{.rows = 2}, "columns must be from 1 to 2^28, not 0"},
        {{.rows = 2, .columns = UINT64_MAX / 3 + 1, .field = ADIT_MERKLE_EXT3}, "columns must"},
        {{.rows = 8, .columns = 3, .stride = 7}, "the stride is 7, but a column has 8 words"},
        {{.rows = 8, .columns = 3, .stride = 8, .layout = 1, .field = 1}, "but a row has 9"},
        {{.rows = 2, .columns = 3, .stride = UINT64_C(1) << 63}, "more than 2^56 words"},
        {{.rows = UINT64_C(1) << 40, .columns = 1 << 24}, "16777216 columns of 1099511627776"},
        {{.rows = 2, .columns = 3, .first_column = 3}, "begins at column 3, but the last is 2"},
        {{.rows = 2, .columns = 3, .first_column = 1, .column_count = 3},
         "3 columns from column 1"},
        {{.rows = 2, .columns = 3, .first_column = 1, .column_count = UINT64_MAX}, "the range"},
        {{.rows = 2, .columns = 3, .layout = ADIT_MERKLE_FRI}, "has 1 column, not 3"},
        {{.rows = 2, .columns = 1, .stride = 4, .layout = ADIT_MERKLE_FRI}, "of 3, not 4"},
        {{.rows = 2, .columns = 1, .layout = ADIT_MERKLE_FRI, .leaf = 1}, "leaves of pairs"},
        {{.rows = 2, .columns = 1, .layout = 3}, "no layout 3"},
        {{.rows = 2, .columns = 1, .field = 3}, "no field 3"},
        {{.rows = 2, .columns = 1, .leaf = 2}, "no kind of leaf 2"},
        {{.rows = 8, .columns = 5, .word_count = 39}, "has 39 words, but its shape needs 40"},
    };
    struct adit_merkle_node root;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(adit_merkle_root(&cases[i].matrix, &root, &on_cpu, &cause), BAD_SHAPE,
                       cases[i].words);
}

static void a_wrong_argument_is_refused_by_name(void **state) {
    uint64_t words[RPX_WIDTH] = {0};
    struct adit_merkle_node nodes[3];
    const struct adit_merkle_matrix good = {words, 4, 4, 1};
#define root_of(...)                                                                               \
    adit_merkle_root(&(struct adit_merkle_matrix){__VA_ARGS__}, nodes, &on_cpu, &cause)
#define root_by(...)                                                                               \
    adit_merkle_root(&good, nodes, &(struct adit_merkle_options){__VA_ARGS__}, &cause)
#define build_in(...)                                                                              \
    adit_merkle_build(&good, &(struct adit_merkle_tree){__VA_ARGS__}, NULL, &on_cpu, &cause)
    assert_refused(adit_merkle_root(NULL, nodes, NULL, &cause), BAD_ARGUMENT, "matrix is NULL");
    assert_refused(adit_merkle_root(&good, NULL, NULL, &cause), BAD_ARGUMENT, "root is NULL");
    assert_refused(root_of(NULL, 4, 4, 1), BAD_ARGUMENT, "matrix is NULL");
    assert_refused(root_of((void *)((char *)words + 4), 4, 4, 1), BAD_ARGUMENT, "not aligned");
    assert_refused(root_of(words, 4, 4, 1, .memory = 2), BAD_ARGUMENT, "no kind of memory 2");
    assert_refused(root_of(words, 4, 4, 1, .reserved[6] = 1), BAD_ARGUMENT, "words of the matrix");
    assert_refused(root_by(.reserved[0] = 1), BAD_ARGUMENT, "words of the options");
    assert_refused(root_by(.device = 3), BAD_ARGUMENT, "no kind of device 3");
    assert_refused(root_by(.threads = 4097), BAD_ARGUMENT, "at most 4096, not 4097");
    assert_refused(root_by(.device = ADIT_MERKLE_GPU, .gpu = 99), NO_GPU, "there is no gpu99: ");
    assert_refused(build_in(nodes, 2), BAD_SHAPE, "room for 2 nodes, but its shape needs 3");
    assert_refused(build_in(nodes, 3, .reserved[2] = 1), BAD_ARGUMENT, "words of the tree");
    assert_int_not_equal(root_of(words, 4, 4, 1, .memory = ADIT_MERKLE_GPU_MEMORY), ADIT_MERKLE_OK);
    assert_contains(cause.message, "in GPU memory");
    assert_refused(adit_merkle_permute(words, UINT64_MAX, 0, NULL, &cause), BAD_SHAPE, "2^36");
    assert_ok(adit_merkle_permute(NULL, 0, 0, NULL, &cause));
}

struct cpu_progress {
    pthread_t thread;
    uint64_t calls, done, total, cancel_from;
};

static int record_progress(void *context, uint64_t done, uint64_t total) {
    struct cpu_progress *progress = context;
    assert_true(pthread_equal(pthread_self(), progress->thread));
    assert_true(progress->calls++ ? done > progress->done : done == 0);
    progress->done = done;
    progress->total = total;
    return done >= progress->cancel_from;
}

static void progress_rises_to_the_total_and_can_cancel(void **state) {
    enum { LEAVES = 1 << 12, BLOCKS = 5 };
    struct example example =
        example_allocate((struct adit_merkle_matrix){NULL, 0, 2 * LEAVES, 4 * BLOCKS});
    struct cpu_progress progress = {pthread_self(), .cancel_from = UINT64_MAX};
    struct adit_merkle_options options = {ADIT_MERKLE_CPU, 0, 3, NULL, record_progress, &progress};
    assert_ok(adit_merkle_root(&example.matrix, example.nodes, &options, &cause));
    assert_int_equal(progress.total, LEAVES * BLOCKS + LEAVES - 1);
    assert_int_equal(progress.done, progress.total);
    assert_true(progress.calls > 2);

    progress = (struct cpu_progress){pthread_self(), .cancel_from = 1};
    assert_refused(adit_merkle_root(&example.matrix, example.nodes, &options, &cause), CANCELLED,
                   "of 24575 permutations");
    assert_int_equal(progress.calls, 2);
    example_free(&example);
}

// Programs built against an earlier header depend on these.
static void the_structs_keep_their_layout(void **state) {
    assert_int_equal(sizeof(struct adit_merkle_matrix), 128);
    assert_int_equal(offsetof(struct adit_merkle_matrix, leaf), 68);
    assert_int_equal(sizeof(struct adit_merkle_shape), 64);
    assert_int_equal(sizeof(struct adit_merkle_tree), 32);
    assert_int_equal(sizeof(struct adit_merkle_opening), 40);
    assert_int_equal(sizeof(struct adit_merkle_options), 96);
    assert_int_equal(offsetof(struct adit_merkle_options, context), 32);
    assert_int_equal(sizeof(struct adit_merkle_error), 256);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trees_match_the_vectors),
        cmocka_unit_test(trees_of_any_shape_are_as_specified),
        cmocka_unit_test(the_number_of_threads_changes_nothing),
        cmocka_unit_test(a_word_changes_the_root_only_if_a_leaf_holds_it),
        cmocka_unit_test(the_probe_matches_the_vectors),
        cmocka_unit_test(every_leaf_opens_and_only_truly),
        cmocka_unit_test(a_second_spelling_of_an_opening_is_rejected),
        cmocka_unit_test(an_unsupported_shape_is_refused_with_its_numbers),
        cmocka_unit_test(a_wrong_argument_is_refused_by_name),
        cmocka_unit_test(progress_rises_to_the_total_and_can_cancel),
        cmocka_unit_test(the_structs_keep_their_layout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
