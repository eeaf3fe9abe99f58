// The stage 1 exponent of a B1, which batches share. A large one takes minutes to compute, so each
// is computed on a thread of its own.
#pragma once

#include <gmp.h>
#include <stdbool.h>
#include <stdint.h>

struct ecm_exponent {
    uint64_t b1;
    // Valid once ecm_exponent_wait() has returned true:
    const mp_limb_t *limbs;
    uint64_t bits;
};

// The caller holds the one reference.
struct ecm_exponent *ecm_exponent_begin(uint64_t b1);

// Waits no longer than `seconds`, and returns whether the exponent is ready.
bool ecm_exponent_wait(struct ecm_exponent *exponent, double seconds);

struct ecm_exponent *ecm_exponent_share(struct ecm_exponent *exponent);

// Never waits. With the last reference gone, the thread stops at its next product. Takes NULL too.
void ecm_exponent_release(struct ecm_exponent *exponent);
