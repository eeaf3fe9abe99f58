#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void hex_encode(const uint8_t *bytes, size_t size, char *text) {
    for (size_t i = 0; i < size; i++) {
        *text++ = "0123456789abcdef"[bytes[i] >> 4];
        *text++ = "0123456789abcdef"[bytes[i] & 15];
    }
    *text = '\0';
}

static int hex_value(char digit) {
    return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10;
}

bool hex_parse(const char *text, uint8_t *bytes, size_t size, struct error *error) {
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    if (text[digits])
        return fail(error, "must be hex digits only, and character %zu is not one", digits + 1);
    if (digits != 2 * size)
        return fail(error, "must be %zu hex digits (%zu bytes), not %zu", 2 * size, size, digits);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(hex_value(text[2 * i]) << 4 | hex_value(text[2 * i + 1]));
    return true;
}

static bool not_whole(uint64_t min, uint64_t max, struct error *error) {
    return fail(error, "must be a whole number from %" PRIu64 " to %" PRIu64, min, max);
}

bool decimal_parse(const char *text, uint64_t min, uint64_t max, uint64_t *value,
                   struct error *error) {
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end && !errno && *value >= min && *value <= max) ||
           not_whole(min, max, error);
}

bool whole_parse(const char *text, uint64_t min, uint64_t max, uint64_t *value,
                 struct error *error) {
    // In many countries "1.000" means a thousand.
    const char *point = strchr(text, '.');
    if (point && strcmp(point, ".000") == 0)
        return fail(error, "is ambiguous: write it with no point and no separators");
    char *end;
    long double number = strtold(text, &end); // Holds any 64-bit integer exactly.
    if (end == text || *end || number != floorl(number) || number < min || number > max)
        return not_whole(min, max, error);
    *value = (uint64_t)number;
    return true;
}

bool real_parse(const char *text, double min, double max, double *value, struct error *error) {
    char *end;
    *value = strtod(text, &end);
    return (end != text && !*end && *value >= min && *value <= max) ||
           fail(error, "must be a number from %g to %g", min, max);
}

bool choice_parse(const char *text, const char *const *choices, unsigned *index,
                  struct error *error) {
    for (*index = 0; choices[*index]; ++*index)
        if (strcasecmp(text, choices[*index]) == 0)
            return true;
    error_set(error, "must be %s", choices[0]);
    for (size_t i = 1; choices[i]; i++)
        error_set(error, "%s%s%s", error->message, choices[i + 1] ? ", " : " or ", choices[i]);
    return false;
}

struct short_text decimal_text(uint64_t value) {
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%" PRIu64, value);
    return result;
}

struct short_text hashrate_text(double per_second) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E", NULL};
    const char *const *prefix = prefixes;
    for (; per_second >= 999.95 && prefix[1]; prefix++)
        per_second /= 1000;
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.4g %sH/s", per_second, *prefix);
    return result;
}

void text_replace_controls(char *text) {
    for (; *text; text++)
        if (iscntrl((unsigned char)*text))
            *text = '?';
}

void text_to_ascii(char *text) {
    for (; *text; text++)
        if (!isprint((unsigned char)*text))
            *text = '?';
}

char *text_trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}
