// An exponent that batches share. A large one takes minutes, so a thread of its own makes it.
#pragma once

#include <gmp.h>
#include <stdbool.h>
#include <stdint.h>

struct ecm_exponent {
    uint64_t b1;
    // Once it is made:
    const mp_limb_t *limbs;
    uint64_t bits;
};

// The caller holds the one reference.
struct ecm_exponent *ecm_exponent_begin(uint64_t b1);

// Waits no longer than `seconds`, and returns whether it is made.
bool ecm_exponent_wait(struct ecm_exponent *exponent, double seconds);

struct ecm_exponent *ecm_exponent_share(struct ecm_exponent *exponent);

// Never waits: with the last reference gone, the making stops at its next product. Takes NULL too.
void ecm_exponent_release(struct ecm_exponent *exponent);
