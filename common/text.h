// Values as people read and write them. A parser's message continues a sentence that the caller
// begins with the field's name: "must be ...".
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

// Text returned by value, to be used within one expression or kept in a variable.
struct short_text {
    char text[40];
};

// Writes 2 * size lower-case digits and a NUL.
void hex_encode(const uint8_t *bytes, size_t size, char *text);

// Accepts exactly 2 * size digits of either case, and nothing else.
MUST_USE bool hex_parse(const char *text, uint8_t *bytes, size_t size, struct error *error);

// Accepts decimal digits and nothing else, as on the wire.
MUST_USE bool decimal_parse(const char *text, uint64_t min, uint64_t max, uint64_t *value,
                            struct error *error);

// Accepts any spelling of a whole number, as in settings: 1000000, +1e6, 1000000.0, 0xf4240.
MUST_USE bool whole_parse(const char *text, uint64_t min, uint64_t max, uint64_t *value,
                          struct error *error);
MUST_USE bool real_parse(const char *text, double min, double max, double *value,
                         struct error *error);

// Finds text, in any case, in a list that ends with NULL.
MUST_USE bool choice_parse(const char *text, const char *const *choices, unsigned *index,
                           struct error *error);

struct short_text decimal_text(uint64_t value);

// "912.4 MH/s"
struct short_text hashrate_text(double per_second);

// Replaces each control character with '?'.
void text_replace_controls(char *text);

// Replaces each byte that is not printable ASCII with '?', so that a peer's text can go into JSON.
void text_to_ascii(char *text);

// Cuts the white space off both ends, in place.
char *text_trim(char *text);
