// Device code, compiled for the host and run one thread at a time.
// With the argument "gpu", checks that a real GPU computes the very same words.
#include <cstdio>
#include <vector>

#include "kernels/bytes.h"
#include "kernels/qpow/scalar.cuh"
#include "kernels/table.h"
#include "tests/unit/field_probe.cuh"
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

void the_scalar_kernel_gives_the_top_of_the_hash(void **state) {
    uint64_t seed = 4;
    for (int trial = 0; trial < 500; trial++) {
        launch search = {};
        fill_random(&seed, search.template_bytes, 32);
        fill_random(&seed, search.start, 64);
        search.start[56] &= 0x7f;
        search.stride = next_random(&seed) >> 34;
        auto index = uint32_t(next_random(&seed));
        qpow::Arguments args = qpow::arguments(&search);

        uint8_t hash[64];
        store_be64(&search.start[56], load_be64(&search.start[56]) + index * search.stride);
        qpow_algo.hash(search.template_bytes, search.start, hash);
        assert_int_equal(qpow::scalar_top_word<true>(args, index), load_be64(hash));
        assert_int_equal(qpow::scalar_top_word<false>(args, index), load_be64(hash));
    }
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
        cmocka_unit_test(the_scalar_kernel_gives_the_top_of_the_hash),
    };
    return argc > 1 ? run_on_gpu() : cmocka_run_group_tests(tests, nullptr, nullptr);
}
