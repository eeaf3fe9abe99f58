// The Merkle library on gpu0, against the CPU. An argument such as "briefly*" picks tests by name.
#include "tests/unit/merkle_cases.h"

static struct adit_merkle_error cause;

#ifdef ADIT_CUDA
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "merkle/cuda/driver.h"

#define assert_cuda(call) assert_int_equal(call, cudaSuccess)

static const struct adit_merkle_options on_cpu = {.device = ADIT_MERKLE_CPU},
                                        on_gpu = {.device = ADIT_MERKLE_GPU};

static void *upload(const void *bytes, size_t size) {
    void *copy;
    assert_cuda(cudaMalloc(&copy, size));
    assert_cuda(cudaMemcpy(copy, bytes, size, cudaMemcpyDefault));
    return copy;
}

static struct adit_merkle_matrix upload_matrix(const struct example *example) {
    struct adit_merkle_matrix matrix = example->matrix;
    matrix.words = upload(example->words, matrix.word_count * sizeof(uint64_t));
    matrix.memory = ADIT_MERKLE_GPU_MEMORY;
    return matrix;
}

static struct example build_on_cpu(struct adit_merkle_matrix matrix, uint64_t *seed) {
    struct example example = example_fill(matrix, seed);
    struct adit_merkle_tree tree = {example.expected, example.shape.nodes};
    assert_ok(adit_merkle_build(&example.matrix, &tree, NULL, &on_cpu, &cause));
    return example;
}

static void assert_builds_and_opens(const struct example *example,
                                    const struct adit_merkle_matrix *matrix,
                                    const struct adit_merkle_tree *tree, uint64_t *seed) {
    const struct adit_merkle_shape *shape = &example->shape;
    struct adit_merkle_node root, path[40];
    assert_ok(adit_merkle_build(matrix, tree, &root, &on_gpu, &cause));
    if (tree->nodes != example->nodes)
        assert_cuda(
            cudaMemcpy(example->nodes, tree->nodes, example->tree_bytes, cudaMemcpyDefault));
    assert_int_equal(memcmp(example->nodes, example->expected, example->tree_bytes), 0);
    struct adit_merkle_opening opening = {next_random(seed) % shape->leaves,
                                          calloc(shape->leaf_words, sizeof(uint64_t)),
                                          shape->leaf_words, path, shape->depth};
    assert_ok(adit_merkle_open(matrix, tree, &opening, NULL, &cause));
    assert_ok(adit_merkle_verify(shape, &root, &opening, &cause));
    free(opening.words);
    memset(example->nodes, 0, example->tree_bytes);
}

static void assert_one_word_changes_the_root(const struct example *example,
                                             const struct adit_merkle_matrix *matrix,
                                             uint64_t *seed) {
    struct adit_merkle_node root;
    assert_ok(adit_merkle_root(matrix, &root, &on_gpu, &cause));
    assert_memory_equal(&root, example->expected, sizeof root);
    uint64_t leaf = next_random(seed) % example->shape.leaves;
    uint64_t offset = specified_offset(matrix, leaf, next_random(seed) % example->shape.leaf_words);
    uint64_t changed = example->words[offset] ^ 1;
    assert_cuda(cudaMemcpy((void *)&matrix->words[offset], &changed, 8, cudaMemcpyDefault));
    assert_ok(adit_merkle_root(matrix, &root, &on_gpu, &cause));
    assert_memory_not_equal(&root, example->expected, sizeof root);
}

// From either memory to either.
static void assert_matches_the_cpu(struct adit_merkle_matrix shape, uint64_t *seed) {
    struct example example = build_on_cpu(shape, seed);
    struct adit_merkle_matrix matrices[] = {upload_matrix(&example), example.matrix};
    for (size_t i = 0; i < 2; i++) {
        struct adit_merkle_tree here = {example.nodes, example.shape.nodes};
        struct adit_merkle_tree there = {upload(example.nodes, example.tree_bytes),
                                         example.shape.nodes, ADIT_MERKLE_GPU_MEMORY};
        assert_builds_and_opens(&example, &matrices[i], &here, seed);
        assert_builds_and_opens(&example, &matrices[i], &there, seed);
        assert_one_word_changes_the_root(&example, &matrices[i], seed);
        assert_cuda(cudaFree(there.nodes));
    }
    assert_cuda(cudaFree((void *)matrices[0].words));
    example_free(&example);
}

static void assert_probe_matches_the_cpu(uint64_t count, uint64_t *seed) {
    size_t bytes = count * RPX_WIDTH * sizeof(uint64_t);
    uint64_t *states = malloc(bytes), *expected = malloc(bytes);
    for (size_t i = 0; i < count * RPX_WIDTH; i++)
        expected[i] = states[i] = next_edge(seed);
    uint64_t *there = upload(states, bytes);
    assert_ok(adit_merkle_permute(expected, count, ADIT_MERKLE_HOST_MEMORY, &on_cpu, &cause));
    assert_ok(adit_merkle_permute(states, count, ADIT_MERKLE_HOST_MEMORY, &on_gpu, &cause));
    assert_int_equal(memcmp(states, expected, bytes), 0);
    assert_ok(adit_merkle_permute(there, count, ADIT_MERKLE_GPU_MEMORY, NULL, &cause));
    assert_cuda(cudaMemcpy(states, there, bytes, cudaMemcpyDefault));
    assert_int_equal(memcmp(states, expected, bytes), 0);
    assert_cuda(cudaFree(there));
    free(states);
    free(expected);
}

static void briefly_every_kernel_matches_the_cpu(void **state) {
    uint64_t seed = 1;
    for (unsigned kind = 0; kind < KINDS; kind += 3)
        assert_matches_the_cpu(random_matrix(kind, UINT64_C(2) << kind, 5, &seed), &seed);
    assert_matches_the_cpu((struct adit_merkle_matrix){.rows = 1 << 15, .columns = 1}, &seed);
    assert_probe_matches_the_cpu(3, &seed);
    assert_probe_matches_the_cpu(20001, &seed);
}

static void every_layout_matches_the_cpu(void **state) {
    uint64_t seed = 2;
    for (unsigned kind = 0; kind < KINDS; kind++)
        for (uint64_t rows = 2; rows <= 1 << 16; rows *= 8)
            assert_matches_the_cpu(random_matrix(kind, rows, 12, &seed), &seed);
}

static void a_matrix_in_several_pieces_matches_the_cpu(void **state) {
    static const struct adit_merkle_matrix shapes[] = {
        {.rows = 1 << 17, .columns = 43, .stride = (1 << 17) + 3},
        {.rows = 1 << 9, .columns = 9001, .first_column = 5, .layout = ADIT_MERKLE_ROW_MAJOR},
    };
    uint64_t seed = 3;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        assert_matches_the_cpu(shapes[i], &seed);
}

// These are in enough pieces to be gathered into pinned memory, and would keep the CPU long.
static void a_large_matrix_has_one_root_from_either_memory(void **state) {
    static const struct adit_merkle_matrix shapes[] = {
        {.rows = 1 << 19, .columns = 67, .stride = (1 << 19) + 3},
        {.rows = 1 << 19,
         .columns = 70,
         .first_column = 1,
         .layout = ADIT_MERKLE_ROW_MAJOR,
         .leaf = ADIT_MERKLE_ROW},
    };
    uint64_t seed = 7;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        struct example example = example_fill(shapes[i], &seed);
        struct adit_merkle_matrix there = upload_matrix(&example);
        assert_ok(adit_merkle_root(&there, example.expected, NULL, &cause));
        assert_one_word_changes_the_root(&example, &example.matrix, &seed);
        assert_cuda(cudaFree((void *)there.words));
        example_free(&example);
    }
}

static void the_probe_reaches_the_end_of_several_pieces(void **state) {
    enum { PIECE = 1 << 23, LOOKED_AT = 10, COUNT = PIECE + LOOKED_AT / 2 };
    uint64_t expected[RPX_WIDTH] = {0}, last[LOOKED_AT][RPX_WIDTH], (*states)[RPX_WIDTH];
    assert_cuda(cudaMalloc((void **)&states, COUNT * sizeof *states));
    assert_cuda(cudaMemset(states, 0, COUNT * sizeof *states));
    assert_ok(adit_merkle_permute(*states, COUNT, ADIT_MERKLE_GPU_MEMORY, NULL, &cause));
    assert_cuda(cudaMemcpy(last, &states[COUNT - LOOKED_AT], sizeof last, cudaMemcpyDefault));
    rpx_permute(expected);
    for (size_t i = 0; i < LOOKED_AT; i++)
        assert_memory_equal(last[i], expected, sizeof expected);
    assert_cuda(cudaFree(states));
}

// Zeros, so that every node of a level is the same and the CPU need hash only one.
static void levels_in_several_pieces_reach_the_right_root(void **state) {
    enum { DEPTH = 25 };
    struct adit_merkle_matrix matrix = {NULL, UINT64_C(2) << DEPTH, UINT64_C(2) << DEPTH, 1,
                                        .memory = ADIT_MERKLE_GPU_MEMORY};
    void *words;
    assert_cuda(cudaMalloc(&words, 8 * matrix.word_count));
    assert_cuda(cudaMemset(words, 0, 8 * matrix.word_count));
    matrix.words = words;
    struct adit_merkle_node root, expected;
    rpx_leaf((uint64_t[2]){0}, 2, expected.bytes);
    for (int height = 0; height < DEPTH; height++)
        rpx_parent(expected.bytes, expected.bytes, expected.bytes);
    assert_ok(adit_merkle_root(&matrix, &root, NULL, &cause));
    assert_memory_equal(&root, &expected, sizeof root);
    assert_cuda(cudaFree(words));
}

static uint64_t *map_zeros(uint64_t words, int protection) {
    void *zeros =
        mmap(NULL, 8 * words, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(zeros != MAP_FAILED);
    return zeros;
}

static void columns_may_lie_gigabytes_apart(void **state) {
    const uint64_t stride = (UINT64_C(1) << 32) + 1;
    uint64_t *words = map_zeros(stride + 4, PROT_READ | PROT_WRITE);
    words[1] = 5, words[stride + 2] = 7;
    struct adit_merkle_matrix matrix = {words, stride + 4, 4, 2, stride};
    struct adit_merkle_node root, expected;
    assert_ok(adit_merkle_root(&matrix, &expected, &on_cpu, &cause));
    assert_ok(adit_merkle_root(&matrix, &root, &on_gpu, &cause));
    assert_memory_equal(&root, &expected, sizeof root);
    munmap(words, 8 * matrix.word_count);
}

static void a_lack_of_memory_is_an_error_that_leaves_the_gpu_usable(void **state) {
    const uint64_t rows = UINT64_C(1) << 34;
    uint64_t *words = map_zeros(rows, PROT_READ), seed = 4;
    struct adit_merkle_matrix matrix = {words, rows, rows, 1};
    struct adit_merkle_node root;
    assert_refused(adit_merkle_root(&matrix, &root, NULL, &cause), NO_MEMORY,
                   "gpu0 is out of memory: this needs 549822922720 bytes, and ");
    munmap(words, 8 * rows);
    assert_probe_matches_the_cpu(100, &seed);
}

static void memory_must_be_what_it_is_said_to_be(void **state) {
    uint64_t words[64] = {0}, *there = upload(words, sizeof words), *managed, *pinned;
    struct adit_merkle_node root, expected;
#define root_of(pointer, kind, options)                                                            \
    adit_merkle_root(                                                                              \
        &(struct adit_merkle_matrix){pointer, 64, 8, 8, .memory = ADIT_MERKLE_##kind}, &root,      \
        options, &cause)
    assert_refused(root_of(words, GPU_MEMORY, NULL), BAD_ARGUMENT, "is not in GPU memory");
    assert_refused(root_of(there, HOST_MEMORY, &on_cpu), BAD_ARGUMENT, "is on gpu0, not in host");
    assert_refused(root_of(there, GPU_MEMORY, &on_cpu), BAD_ARGUMENT, "the CPU was chosen");
    assert_refused(root_of(there + 1, GPU_MEMORY, NULL), BAD_ARGUMENT,
                   "needs 512 bytes, but its allocation ends after 504");
    assert_ok(root_of(words, HOST_MEMORY, &on_cpu));
    expected = root;

    assert_cuda(cudaMallocManaged((void **)&managed, sizeof words, cudaMemAttachGlobal));
    assert_cuda(cudaMallocHost((void **)&pinned, sizeof words));
    memset(managed, 0, sizeof words);
    memset(pinned, 0, sizeof words);
    assert_refused(root_of(pinned, GPU_MEMORY, NULL), BAD_ARGUMENT, "is not in GPU memory");
    assert_ok(root_of(pinned, HOST_MEMORY, &on_gpu));
    assert_memory_equal(&root, &expected, sizeof root);
    assert_ok(root_of(managed, HOST_MEMORY, &on_cpu));
    assert_ok(root_of(managed, GPU_MEMORY, NULL));
    assert_memory_equal(&root, &expected, sizeof root);
    assert_cuda(cudaFree(there) | cudaFree(managed) | cudaFreeHost(pinned));
}

static void dawdle(void *unused) {
    usleep(50000);
}

static void work_on_the_callers_stream_comes_first(void **state) {
    uint64_t seed = 5;
    struct example example = build_on_cpu(random_matrix(0, 64, 9, &seed), &seed);
    struct adit_merkle_matrix source = upload_matrix(&example), matrix = source;
    size_t bytes = 8 * matrix.word_count;
    cudaStream_t stream;
    void *words;
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    assert_cuda(cudaMallocAsync(&words, bytes, stream));
    assert_cuda(cudaLaunchHostFunc(stream, dawdle, NULL));
    assert_cuda(cudaMemcpyAsync(words, source.words, bytes, cudaMemcpyDefault, stream));
    matrix.words = words;
    struct adit_merkle_options options = {.stream = stream};
    assert_ok(adit_merkle_root(&matrix, example.nodes, &options, &cause));
    assert_memory_equal(example.nodes, example.expected, RPX_NODE_SIZE);
    assert_cuda(cudaFree(words) | cudaFree((void *)source.words) | cudaStreamDestroy(stream));
    example_free(&example);
}

static void the_cpu_too_waits_for_the_callers_stream(void **state) {
    uint64_t seed = 5;
    struct example example = build_on_cpu(random_matrix(0, 64, 9, &seed), &seed);
    struct adit_merkle_matrix source = upload_matrix(&example), matrix = example.matrix;
    size_t bytes = 8 * matrix.word_count;
    cudaStream_t stream;
    void *words;
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    assert_cuda(cudaMallocHost(&words, bytes));
    matrix.words = memset(words, 0, bytes);
    assert_cuda(cudaLaunchHostFunc(stream, dawdle, NULL));
    assert_cuda(cudaMemcpyAsync(words, source.words, bytes, cudaMemcpyDefault, stream));
    struct adit_merkle_options options = {.device = ADIT_MERKLE_CPU, .stream = stream};
    assert_ok(adit_merkle_root(&matrix, example.nodes, &options, &cause));
    assert_memory_equal(example.nodes, example.expected, RPX_NODE_SIZE);
    assert_cuda(cudaFreeHost(words) | cudaFree((void *)source.words) | cudaStreamDestroy(stream));
    example_free(&example);
}

struct gpu_progress {
    uint64_t calls, done, total, cancel_from;
};

static int record_progress(void *context, uint64_t done, uint64_t total) {
    struct gpu_progress *progress = context;
    *progress = (struct gpu_progress){progress->calls + 1, done, total, progress->cancel_from};
    return done >= progress->cancel_from;
}

static void progress_is_reported_and_can_cancel(void **state) {
    struct example example = example_allocate((struct adit_merkle_matrix){NULL, 0, 1 << 20, 32});
    struct gpu_progress progress = {.cancel_from = 1};
    struct adit_merkle_options options = {ADIT_MERKLE_GPU, .progress = record_progress,
                                          .context = &progress};
    assert_refused(adit_merkle_root(&example.matrix, example.nodes, &options, &cause), CANCELLED,
                   "cancelled after 524288 of 4718591");
    progress = (struct gpu_progress){.cancel_from = UINT64_MAX};
    assert_ok(adit_merkle_root(&example.matrix, example.nodes, &options, &cause));
    assert_true(progress.calls > 4 && progress.done == progress.total);
    example_free(&example);
}

struct calling_thread {
    pthread_t thread;
    const struct adit_merkle_matrix *matrix;
    struct adit_merkle_node root;
    enum adit_merkle_status status;
    CUcontext context;
};

static void *be_guest(void *context) {
    struct calling_thread *caller = context;
    caller->status = adit_merkle_root(caller->matrix, &caller->root, &on_gpu, NULL);
    caller->context = merkle_current_context();
    return NULL;
}

// The reset takes the permutation's table from the GPU, so the threads race to bring it again.
static void threads_share_a_gpu_and_keep_their_own_devices(void **state) {
    uint64_t seed = 6;
    struct example example = build_on_cpu(random_matrix(0, 1 << 16, 9, &seed), &seed);
    assert_cuda(cudaDeviceReset());
    struct adit_merkle_matrix matrix = upload_matrix(&example);
    CUcontext before = merkle_current_context();
    struct calling_thread callers[4];
    for (size_t i = 0; i < 4; i++) {
        callers[i].matrix = i % 2 ? &matrix : &example.matrix;
        assert_int_equal(pthread_create(&callers[i].thread, NULL, be_guest, &callers[i]), 0);
    }
    for (size_t i = 0; i < 4; i++) {
        pthread_join(callers[i].thread, NULL);
        assert_int_equal(callers[i].status, ADIT_MERKLE_OK);
        assert_memory_equal(&callers[i].root, example.expected, RPX_NODE_SIZE);
        assert_null(callers[i].context);
    }
    be_guest(callers);
    assert_true(before && callers->context == before);
    assert_cuda(cudaFree((void *)matrix.words));
    example_free(&example);
}
#endif

int main(int argc, char **argv) {
    if (adit_merkle_gpus(&cause) == 0) {
        printf("Skipped: %s\n", cause.message);
        return EXIT_SKIPPED;
    }
#ifdef ADIT_CUDA
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(briefly_every_kernel_matches_the_cpu),
        cmocka_unit_test(every_layout_matches_the_cpu),
        cmocka_unit_test(a_matrix_in_several_pieces_matches_the_cpu),
        cmocka_unit_test(a_large_matrix_has_one_root_from_either_memory),
        cmocka_unit_test(the_probe_reaches_the_end_of_several_pieces),
        cmocka_unit_test(levels_in_several_pieces_reach_the_right_root),
        cmocka_unit_test(columns_may_lie_gigabytes_apart),
        cmocka_unit_test(a_lack_of_memory_is_an_error_that_leaves_the_gpu_usable),
        cmocka_unit_test(memory_must_be_what_it_is_said_to_be),
        cmocka_unit_test(work_on_the_callers_stream_comes_first),
        cmocka_unit_test(the_cpu_too_waits_for_the_callers_stream),
        cmocka_unit_test(progress_is_reported_and_can_cancel),
        cmocka_unit_test(threads_share_a_gpu_and_keep_their_own_devices),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
#endif
}
