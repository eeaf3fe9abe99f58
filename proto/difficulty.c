#include "proto/difficulty.h"

#include <gmp.h>
#include <string.h>

// floor((2^n - 1) / divisor), which turns a difficulty into a target and back.
static void invert(const struct algo *algo, mpz_t quotient, const mpz_t divisor) {
    mpz_init(quotient);
    mpz_setbit(quotient, 8 * algo->hash_size);
    mpz_sub_ui(quotient, quotient, 1);
    mpz_fdiv_q(quotient, quotient, divisor);
}

static struct difficulty from_number(const struct algo *algo, const mpz_t number) {
    struct difficulty result = {
        .capped = mpz_fits_ulong_p(number) ? mpz_get_ui(number) : UINT64_MAX,
    };
    mpz_get_str(result.decimal, 10, number);

    mpz_t target;
    invert(algo, target, number);
    size_t size = mpz_sizeinbase(target, 256);
    mpz_export(result.target + algo->hash_size - size, NULL, 1, 1, 1, 0, target);
    mpz_clear(target);
    return result;
}

struct difficulty difficulty_of(const struct algo *algo, uint64_t number) {
    mpz_t wide;
    mpz_init_set_ui(wide, number);
    struct difficulty result = from_number(algo, wide);
    mpz_clear(wide);
    return result;
}

struct difficulty difficulty_of_bits(const struct algo *algo, unsigned bits) {
    mpz_t number;
    mpz_init(number);
    mpz_setbit(number, bits);
    mpz_sub_ui(number, number, bits == 8 * algo->hash_size);
    struct difficulty result = from_number(algo, number);
    mpz_clear(number);
    memset(result.target, 0, sizeof result.target);
    result.target[(bits - 1) / 8] = (uint8_t)(0x80 >> (bits - 1) % 8);
    return result;
}

bool difficulty_of_target(const struct algo *algo, const uint8_t *target,
                          struct difficulty *difficulty) {
    mpz_t given, number;
    mpz_init(given);
    mpz_import(given, algo->hash_size, 1, 1, 1, 0, target);
    bool valid = mpz_sgn(given) > 0;
    if (valid) {
        invert(algo, number, given);
        *difficulty = from_number(algo, number);
        memcpy(difficulty->target, target, algo->hash_size);
        mpz_clear(number);
    }
    mpz_clear(given);
    return valid;
}

bool difficulty_parse(const struct algo *algo, const char *text, struct difficulty *difficulty,
                      struct error *error) {
    size_t bits = 8 * algo->hash_size, digits = strspn(text, "0123456789");
    mpz_t number;
    mpz_init(number);
    bool valid = !text[digits] && digits < sizeof difficulty->decimal &&
                 mpz_set_str(number, text, 10) == 0 && mpz_sgn(number) > 0 &&
                 mpz_sizeinbase(number, 2) <= bits;
    if (valid)
        *difficulty = from_number(algo, number);
    mpz_clear(number);
    return valid || fail(error, "must be a whole number from 1 to 2^%zu - 1, in digits", bits);
}
