#include "proto/ecm/number.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

bool number_parse(const char *text, mpz_t number, struct error *error) {
    if (!number_evaluate(text, number, error))
        return false;
    size_t bits = mpz_sizeinbase(number, 2);
    if (mpz_cmp_ui(number, 2) < 0)
        return fail(error, "is too small: it is %s, and the least is 2",
                    mpz_sgn(number) < 0 ? "negative" : decimal_text(mpz_get_ui(number)).text);
    return bits <= NUMBER_BITS_MAX ||
           fail(error, "is too large: it has %zu bits, and the most is %d", bits, NUMBER_BITS_MAX);
}

bool number_is_prime(const mpz_t number) {
    // Up to 24 rounds, GMP runs the Baillie-PSW test alone, which no composite is known to pass.
    return mpz_probab_prime_p(number, 24) > 0;
}

char *number_text(const mpz_t number) {
    return mpz_get_str(allocate(mpz_sizeinbase(number, 10) + 2), 10, number);
}

unsigned number_digits(const mpz_t number) {
    char *text = number_text(number); // mpz_sizeinbase() may give one too many.
    size_t digits = strlen(text) - (*text == '-');
    free(text);
    return (unsigned)digits;
}

bool number_parse_b1(const char *text, uint64_t *b1, struct error *error) {
    return whole_parse(text, B1_MIN, B1_MAX, b1, error) ||
           fail(error, "%s, as in 50000 or 11e6", error->message);
}

struct number_effort number_effort_for(unsigned digits) {
    // The curves are GMP-ECM 7.0.5's estimates for -param 3, which needs more than its usual table.
    static const struct number_effort efforts[] = {
        {20, 11000, 113},       {25, 50000, 274},       {30, 250000, 538},
        {35, 1000000, 1116},    {40, 3000000, 2872},    {45, 11000000, 5429},
        {50, 43000000, 9009},   {55, 110000000, 21207}, {60, 260000000, 49588},
        {65, 850000000, 81676},
    };
    assert(digits <= EFFORT_DIGITS_MAX);
    const struct number_effort *effort = efforts;
    while (effort->digits < digits)
        effort++;
    return *effort;
}
