#include "proto/amount.h"

#include <ctype.h>

#include "common/memory.h"

struct short_text amount_text(uint128 amount) {
    struct short_text digits = {""}, result;
    char *first = &digits.text[sizeof digits.text - 1];
    do
        *--first = (char)('0' + amount % 10);
    while (amount /= 10);
    COPY_TEXT(result.text, first);
    return result;
}

bool amount_parse(const char *text, uint128 *amount, struct error *error) {
    bool valid = *text;
    for (*amount = 0; valid && *text; text++)
        valid = isdigit((unsigned char)*text) && !__builtin_mul_overflow(*amount, 10, amount) &&
                !__builtin_add_overflow(*amount, *text - '0', amount);
    return valid || fail(error, "must be a whole number of base units, in digits, below 2^128");
}
