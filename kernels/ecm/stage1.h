// One curve from start to finish, on the calling thread.
#pragma once

#include "kernels/ecm/exponent.h"
#include "kernels/ecm/finish.h"

struct ecm_result {
    enum ecm_outcome outcome;
    mpz_t x, factor; // The caller initialises these.
};

// N is odd, above 1 and of at most ECM_BITS_MAX bits. Returns false if it gave up.
bool ecm_stage1(mpz_srcptr n, uint32_t sigma, uint64_t b1, ecm_wanted *wanted, void *context,
                struct ecm_result *result);
