// One curve from start to finish, on the calling thread. Whatever the bounds, it needs only a few
// megabytes.
#pragma once

#include "kernels/ecm/exponent.h"
#include "kernels/ecm/finish.h"
#include "kernels/ecm/widths.h"

struct ecm_result {
    enum ecm_outcome outcome;
    mpz_t x, factor, factor2; // The caller initialises these.
};

// N is odd, above 1 and of at most ECM_BITS_MAX bits. Returns false if it gave up.
//
// The result is a worker's, with one exception. Above B1 = 1e6, if the curve finds a prime whose
// cube divides N, `factor` may hold a higher power of that prime.
bool ecm_run_single(mpz_srcptr n, uint32_t sigma, struct ecm_bounds bounds, ecm_wanted *wanted,
                    void *context, struct ecm_result *result);
