// Device code, compiled for the host and run one thread at a time.
// With the argument "gpu", checks that a real GPU computes the very same words.
#include <cstdio>
#include <vector>

#include "kernels/bytes.h"
#include "kernels/qpow/scalar.cuh"
#include "kernels/qpow/tensor.cuh"
#include "kernels/table.h"
#include "tests/unit/replay_probe.cuh"
#include "tests/unit/testing.h"

namespace {

std::vector<Probe> make_probes(uint64_t (*next_word)(uint64_t *)) {
    uint64_t seed = 3;
    std::vector<Probe> probes(100000);
    for (Probe &probe : probes)
        probe = {next_word(&seed), next_word(&seed), next_word(&seed)};
    return probes;
}

gl_wide value_of(gl::Halves halves) {
    return halves.low + (gl_wide(halves.high) << 32);
}

void assert_right(const Probe &probe, const Results &results) {
    gl_wide a = probe.a, b = probe.b, c = probe.c;
    assert_int_equal(results.product % GL_P, a * b % GL_P);
    assert_int_equal(results.product_plus % GL_P, (a * b + c) % GL_P);
    assert_int_equal(results.square % GL_P, a * a % GL_P);
    assert_int_equal(results.square_plus % GL_P, (a * a + c) % GL_P);
    assert_int_equal(results.join_wide % GL_P, (b + (c << 32)) % GL_P);
    assert_int_equal(results.split % GL_P, ((a * b + c) % GL_P + gl::SPLIT_BIAS) % GL_P);
    assert_int_equal(results.join % GL_P, value_of(probe_halves(probe.b, probe.c, 84)) % GL_P);
    for (int i = 0; i < POSEIDON2_WIDTH; i++)
        assert_int_equal(
            results.scaled[i] % GL_P,
            (a * poseidon2_diagonal[i] + value_of(probe_halves(probe.b, probe.c, 12))) % GL_P);
}

void the_exact_form_is_right_at_every_edge(void **state) {
    int dropped_carries = 0;
    for (Probe &probe : make_probes(next_edge)) {
        run_probe(probe);
        assert_right(probe, probe.exact);
        dropped_carries += probe.mining.product % GL_P != probe.exact.product % GL_P;
    }
    assert_true(dropped_carries > 100); // So these edges do reach the rare carries.
}

void the_mining_form_is_right_on_random_words(void **state) {
    for (Probe &probe : make_probes(next_random)) {
        run_probe(probe);
        assert_right(probe, probe.mining);
    }
}

// One nonce's row, with plain loops for the tensor cores.
class HostRow {
    qpow::OpeningTiles opening_tiles = {};
    qpow::Four row[QPOW_STEPS] = {};

  public:
    explicit HostRow(const qpow_opening &opening) {
        qpow::expand(opening, opening_tiles, 0, 1);
    }

    static const qpow_tile *tiles() {
        return qpow_get_matrices()->tiles;
    }
    const qpow::OpeningTiles &opening() const {
        return opening_tiles;
    }
    void put(int step, qpow::Four four) {
        row[step] = four;
    }
    qpow::Four get(int step) const {
        return row[step];
    }

    template <bool Exact>
    void multiply(const qpow_tile *tile, const uint64_t *addends, unsigned steps, int into) {
        uint32_t limbs[4][8] = {};
        for (int step = 0; step < QPOW_STEPS; tile += steps >> step++ & 1)
            for (int k = 0; k < 32 && steps >> step & 1; k++)
                for (int i = 0; i < 32; i++)
                    limbs[i / 8][i % 8] += uint32_t(uint8_t(row[step].at[k / 8] >> k % 8 * 8)) *
                                           QPOW_TILE_BYTE(*tile, k, i / 8, i % 8);
        for (int output = 0; output < 4; output++)
            row[into].at[output] =
                qpow::from_limbs<Exact>(limbs[output], addends ? addends[output] : 0);
    }
};

using HostRounds = qpow::TensorRounds<HostRow, qpow::DoubleMixer>;

void limbs_at_their_largest_do_not_overflow(void **state) {
    constexpr uint32_t MOST = 32 * QPOW_STEPS * 255 * 255;
    constexpr uint64_t ADDEND = UINT64_MAX - (uint64_t(1) << 48);
    for (int full = 0; full < 256; full++) {
        uint32_t limbs[8];
        gl_wide sum = gl_wide(ADDEND) << 32;
        for (int i = 0; i < 8; i++) {
            limbs[i] = full >> i & 1 ? MOST : 0;
            sum += gl_wide(limbs[i]) << 8 * i;
        }
        assert_int_equal(qpow::from_limbs<true>(limbs, ADDEND) % GL_P, sum % GL_P);
    }
}

// Deriving the matrices has already failed unless they are right for every input, as symbols. This
// checks the bytes, and the code that uses them, against the rounds one by one.
void the_matrix_form_equals_the_partial_rounds(void **state) {
    uint64_t seed = 5;
    launch work = {};
    qpow::TensorArguments args(&work);
    for (int trial = 0; trial < 2000; trial++) {
        qpow::SplitState input;
        qpow::State expected, actual;
        for (int i = 0; i < qpow::WIDTH; i++) {
            expected[i] = next_edge(&seed);
            input.low[i] = lo(expected[i]);
            input.high[i] = hi(expected[i]);
            expected[i] = gl_sub(expected[i], qpow_get_schedule()->full[3][i]);
        }
        poseidon2_external(expected);
        for (uint64_t constant : poseidon2_partial) {
            expected[0] = gl_pow7(gl_add(expected[0], constant));
            poseidon2_internal(expected);
        }
        HostRounds{{}, args, HostRow(args.opening)}.partial_rounds<true>(input, actual);
        for (int i = 0; i < qpow::WIDTH; i++)
            assert_int_equal(actual[i] % GL_P, gl_add(expected[i], poseidon2_terminal[0][i]));
    }
}

template <class Rounds>
void assert_top_word(const qpow::Arguments &args, uint32_t index, Rounds rounds,
                     uint64_t expected) {
    assert_int_equal(qpow::top_word<true>(args.schedule, index, rounds), expected);
    assert_int_equal(qpow::top_word<false>(args.schedule, index, rounds), expected);
}

void every_kernel_gives_the_top_of_the_hash(void **state) {
    uint64_t seed = 4;
    int openings = 0;
    for (int trial = 0; trial < 600; trial++) {
        launch work = {};
        fill_random(&seed, work.template_bytes, 32);
        fill_random(&seed, work.start, 64);
        store_be64(&work.start[56], next_edge(&seed) & INT64_MAX);
        work.stride = 1 + (next_random(&seed) >> (34 + trial % 30));
        work.count = 1 + uint32_t(next_random(&seed) >> (33 + trial % 31));
        qpow::TensorArguments args(&work);
        openings += args.has_opening;

        uint32_t last = work.count - 1;
        uint8_t hash[64];
        store_be64(&work.start[56], load_be64(&work.start[56]) + last * work.stride);
        qpow_algo.hash(work.template_bytes, work.start, hash);
        assert_top_word(args, last, qpow::ScalarRounds{{}, args}, load_be64(hash));
        assert_top_word(args, last, HostRounds{{}, args, HostRow(args.opening)}, load_be64(hash));
    }
    assert_in_range(openings, 100, 500); // So both ways into the first round are taken.
}

#ifdef ADIT_CUDA
void the_gpu_agrees_with_the_replay_bit_for_bit(void **state) {
    for (auto next_word : {next_edge, next_random}) {
        std::vector<Probe> on_host = make_probes(next_word), on_gpu = on_host;
        assert_true(run_probes_on_gpu(on_gpu.data(), on_gpu.size()));
        for (Probe &probe : on_host)
            run_probe(probe);
        for (size_t i = 0; i < on_host.size(); i++)
            assert_memory_equal(&on_gpu[i], &on_host[i], sizeof(Probe));
    }
}
#endif

int run_on_gpu() {
#ifdef ADIT_CUDA
    Probe probe = {};
    const CMUnitTest tests[] = {cmocka_unit_test(the_gpu_agrees_with_the_replay_bit_for_bit)};
    if (run_probes_on_gpu(&probe, 1))
        return cmocka_run_group_tests(tests, nullptr, nullptr);
#endif
    puts("Skipped: there is no GPU, or this build has no CUDA.");
    return EXIT_SKIPPED;
}

} // namespace

int main(int argc, char **argv) {
    const CMUnitTest tests[] = {
        cmocka_unit_test(the_exact_form_is_right_at_every_edge),
        cmocka_unit_test(the_mining_form_is_right_on_random_words),
        cmocka_unit_test(limbs_at_their_largest_do_not_overflow),
        cmocka_unit_test(the_matrix_form_equals_the_partial_rounds),
        cmocka_unit_test(every_kernel_gives_the_top_of_the_hash),
    };
    return argc > 1 ? run_on_gpu() : cmocka_run_group_tests(tests, nullptr, nullptr);
}
