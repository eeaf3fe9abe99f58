// Every operation of the device's field arithmetic on one set of arguments, for either compiler.
#pragma once

#include "kernels/goldilocks/field.cuh"
#include "kernels/qpow/poseidon2.h"

struct Results {
    uint64_t product, product_plus, square, square_plus, split, join, join_wide,
        scaled[POSEIDON2_WIDTH];
};

struct Probe {
    uint64_t a, b, c;
    Results exact, mining;
};

// The largest halves that the kernels give to join() and to scale().
DEVICE_FN gl::Halves probe_halves(uint64_t b, uint64_t c, uint32_t most) {
    return {pair(lo(b), hi(b) % most), pair(lo(c), hi(c) % most)};
}

template <bool Exact, uint64_t... K>
DEVICE_FN Results probe_form(uint64_t a, uint64_t b, uint64_t c) {
    return {
        gl::reduce<Exact>(gl::product(a, b)),
        gl::reduce<Exact>(gl::product(a, b, c)),
        gl::reduce<Exact>(gl::square(a)),
        gl::reduce<Exact>(gl::square(a, c)),
        gl::join<Exact>(gl::split(gl::product(a, b, c))),
        gl::join<Exact>(probe_halves(b, c, 84)),
        gl::join_wide<Exact>(b, c),
        {gl::scale<Exact, K>(a, probe_halves(b, c, 12))...},
    };
}

DEVICE_FN void run_probe(Probe &probe) {
    probe.exact = probe_form<true, POSEIDON2_DIAGONAL>(probe.a, probe.b, probe.c);
    probe.mining = probe_form<false, POSEIDON2_DIAGONAL>(probe.a, probe.b, probe.c);
}

// In replay_probe.cu. False if there is no GPU to run them on.
bool run_probes_on_gpu(Probe *probes, size_t count);
