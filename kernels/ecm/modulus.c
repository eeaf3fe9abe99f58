#include "kernels/ecm/modulus.h"

#include <string.h>
#include <sys/param.h>

#include "kernels/ecm/curve.h"

// The matrix is cut into steps of 32 rows. A lane has 4 words of each.
enum { STEP_ROWS = 32, LANES = 32, LANE_BYTES = 16, HEAD_WORDS = 4, MARGIN_BITS = 5 };

static size_t steps_of(unsigned width) {
    return howmany(width / 8, STEP_ROWS);
}

size_t ecm_modulus_words(unsigned width) {
    return width / 32 + HEAD_WORDS + width / 128 * steps_of(width) * LANES * LANE_BYTES / 4;
}

// Place q of a quad gets quarter q of the sum, a word at a time. Each half of that word comes from
// one of two matrices, as its columns 2 q and 2 q + 1.
static size_t place_of(unsigned width, size_t row, size_t byte) {
    size_t quarter = byte / (width / 32), word = byte % (width / 32) / 4, which = byte % 4 / 2;
    size_t column = 2 * quarter + byte % 2, lane = 4 * column + row % 16 / 4;
    size_t tile = word * steps_of(width) + row / STEP_ROWS;
    return (tile * LANES + lane) * LANE_BYTES + 8 * which + row % STEP_ROWS / 16 * 4 + row % 4;
}

// From the last row up, each is the one before divided by 256.
static void write_matrix(uint8_t *matrix, mpz_srcptr n, unsigned width) {
    size_t places[ECM_BITS_MAX / 8], size = width / 8;
    for (size_t byte = 0; byte < size; byte++)
        places[byte] = place_of(width, 0, byte); // A place is the row's plus the byte's.
    mp_size_t limbs = (mp_size_t)mpz_size(n);
    mp_limb_t power[ECM_LIMBS_MAX + 1] = {1}, inverse = ecm_negated_inverse(mpz_getlimbn(n, 0));
    for (size_t row = size; row-- > 0;) {
        power[limbs] = mpn_addmul_1(power, mpz_limbs_read(n), limbs, power[0] * inverse % 256);
        mpn_rshift(power, power, limbs + 1, 8);
        uint8_t *first = matrix + place_of(width, row, 0);
        for (size_t byte = 0; byte < size; byte++)
            first[places[byte]] = (uint8_t)(power[byte / 8] >> byte % 8 * 8);
    }
}

void ecm_modulus_make(uint32_t *words, mpz_srcptr n, unsigned width) {
    memset(words, 0, ecm_modulus_words(width) * sizeof *words);
    mpz_t m;
    mpz_init(m);
    mpz_setbit(m, width - MARGIN_BITS);
    mpz_tdiv_q(m, m, n);
    if (mpz_even_p(m))
        mpz_sub_ui(m, m, 1);
    mpz_abs(m, m); // For an N above that bound, -1 becomes 1.
    mpz_mul(m, m, n);
    mpz_export(words, NULL, -1, sizeof *words, 0, 0, m);

    uint32_t *head = words + width / 32;
    head[0] = (uint32_t)ecm_negated_inverse(mpz_getlimbn(m, 0));
    head[1] = mpz_sizeinbase(n, 2) + ECM_ROOMY_BITS <= width;
    write_matrix((uint8_t *)(head + HEAD_WORDS), n, width);
    mpz_clear(m);
}
