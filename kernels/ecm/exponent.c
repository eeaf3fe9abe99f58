#include "kernels/ecm/exponent.h"

#include <sys/param.h>

#include "kernels/ecm/primes.h"

// GMP needs several times a product's size to work in, and cannot be interrupted. So the exponent
// is built from parts, and no multiplication has an operand longer than a part.
enum { PARTS = 8, SEGMENT = 1 << 17, LEAF_LIMBS = 16, LEVELS = 64 };

struct making {
    uint64_t b1;
    ecm_wanted *wanted;
    void *context;
    bool given_up;
};

static bool goes_on(struct making *making) {
    making->given_up |= making->wanted && !making->wanted(making->context);
    return !making->given_up;
}

// A product of many words, kept as a stack of ever shorter factors so that operands are balanced.
struct product {
    mpz_t factors[LEVELS];
    size_t top;
    mp_limb_t word;
};

static void merge_top(struct product *product) {
    mpz_ptr upper = product->factors[product->top--], lower = product->factors[product->top];
    mpz_mul(lower, lower, upper);
    mpz_clear(upper);
}

static void multiply_in(struct product *product, uint64_t factor) {
    mp_limb_t word;
    if (!__builtin_mul_overflow(product->word, factor, &word)) {
        product->word = word;
        return;
    }
    mpz_ptr leaf = product->factors[product->top];
    mpz_mul_ui(leaf, leaf, product->word);
    product->word = factor;
    if (mpz_size(leaf) < LEAF_LIMBS)
        return;
    while (product->top > 0 && 3 * mpz_size(product->factors[product->top]) >
                                   2 * mpz_size(product->factors[product->top - 1]))
        merge_top(product);
    mpz_init_set_ui(product->factors[++product->top], 1);
}

// Multiplies in the powers of the odd primes from `first`, which is odd, to below `end`.
static void sieve_segment(struct product *product, uint64_t first, uint64_t end, uint64_t b1) {
    bool composite[SEGMENT / 2];
    ecm_sieve(composite, first, end);
    for (uint64_t odd = first; odd < end; odd += 2)
        if (!composite[(odd - first) / 2])
            multiply_in(product, ecm_largest_power(odd, b1));
}

static void make_part(struct making *making, uint64_t first, uint64_t end, mpz_t part) {
    struct product product = {.word = 1};
    mpz_init_set_ui(product.factors[0], 1);
    for (; first < end && goes_on(making); first += SEGMENT)
        sieve_segment(&product, first, MIN(first + SEGMENT, end), making->b1);
    while (product.top > 0)
        merge_top(&product);
    mpz_mul_ui(part, product.factors[0], product.word);
    mpz_clear(product.factors[0]);
}

// In place, a block at a time from the top: a block's product lands only on blocks already used.
static void multiply_by_part(struct making *making, mpz_t exponent, const mpz_t part) {
    mp_size_t end = (mp_size_t)mpz_size(exponent), part_size = (mp_size_t)mpz_size(part);
    mp_size_t total = end + part_size;
    mpz_t scratch;
    mpz_init(scratch);
    mp_limb_t *limbs = mpz_limbs_modify(exponent, total);
    mp_limb_t *product = mpz_limbs_write(scratch, 2 * part_size);
    mpn_zero(limbs + end, part_size);
    for (; end > 0 && goes_on(making); end -= part_size) {
        mp_size_t size = MIN(part_size, end), first = end - size;
        mpn_mul(product, mpz_limbs_read(part), part_size, limbs + first, size);
        mpn_zero(limbs + first, size);
        mpn_add(limbs + first, limbs + first, total - first, product, part_size + size);
    }
    mpz_limbs_finish(exponent, total);
    mpz_clear(scratch);
}

bool ecm_exponent_make(mpz_t exponent, uint64_t b1, ecm_wanted *wanted, void *context) {
    struct making making = {b1, wanted, context};
    uint64_t span = 2 * (b1 / PARTS / 2 + 1);
    mpz_t part;
    mpz_init(part);
    mpz_set_ui(exponent, ecm_largest_power(2, b1));
    for (uint64_t first = 3; first <= b1 && goes_on(&making); first += span) {
        make_part(&making, first, MIN(first + span, b1 + 1), part);
        multiply_by_part(&making, exponent, part);
    }
    mpz_clear(part);
    return !making.given_up;
}
