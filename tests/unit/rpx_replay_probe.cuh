// RPX256's device code on one set of words, for either compiler.
#pragma once

#include "kernels/rpx/permute.cuh"

enum Operation { SQUARE, MUL, MUL_ADD, ADD, DOT2, DOT3, OPERATIONS };

struct FieldProbe {
    uint64_t a[3], b[3];
    struct {
        uint64_t value, is_sure;
    } watched[OPERATIONS];
    uint64_t guessed_mul, guessed_square, guessed_fp64_square;
};

DEVICE_FN void run_probe(FieldProbe &probe, const rpx_roots *) {
    const auto &a = probe.a, &b = probe.b;
    auto run = [&](Operation operation, auto step) {
        gl::Watch watch;
        uint64_t value = step(watch);
        probe.watched[operation] = {value, watch.is_sure()};
    };
    run(SQUARE, [&](gl::Watch &watch) { return watch.square(watch.see(a[0])); });
    run(MUL, [&](gl::Watch &watch) { return watch.mul(watch.see(a[0]), b[0]); });
    run(MUL_ADD, [&](gl::Watch &watch) { return watch.mul_add(watch.see(a[0]), b[0], b[1]); });
    run(ADD, [&](gl::Watch &watch) { return watch.add(a[0], b[0]); });
    run(DOT2, [&](gl::Watch &watch) { return watch.dot({a[0], a[1]}, {b[0], b[1]}); });
    run(DOT3, [&](gl::Watch &watch) { return watch.dot(a, b); });
    probe.guessed_mul = gl::guess::mul(a[0], b[0]);
    probe.guessed_square = gl::guess::square(a[0]);
    probe.guessed_fp64_square = gl::guess::gather(gl::guess::square(gl::guess::spread(a[0])));
}

// The same state twice, for the permutation without FP64 and with it.
struct StateProbe {
    rpx::State integers, doubles;
};

DEVICE_FN void run_probe(StateProbe &probe, const rpx_roots *roots) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 900
    // A second copy would be slow to compile for every GPU, and these never run the other form.
    ROLLED
    for (int i = 0; i < 2; i++)
        rpx::permute<false>(i ? probe.doubles : probe.integers, roots);
#else
    rpx::permute<false>(probe.integers, roots);
    rpx::permute<true>(probe.doubles, roots);
#endif
}

// In rpx_replay_probe.cu. False if there is no GPU to run them on.
bool run_probes_on_gpu(FieldProbe *probes, size_t count);
bool run_probes_on_gpu(StateProbe *probes, size_t count);
