// An expression as it was typed, and what is left of it without blanks, quotes and its comment.
// GMP-ECM drops these and so runs two columns together. Here their places are kept, to refuse that.
#pragma once

#include "proto/ecm/number.h"

// What was dropped before a character. A gap of several kinds counts as the last of them here.
enum spelling_gap { GAP_NONE, GAP_SPACE, GAP_COLUMN };

struct spelling {
    char text[NUMBER_TEXT_MAX + 1];
    uint8_t gaps[NUMBER_TEXT_MAX + 1];    // The enum spelling_gap before each character of `text`.
    uint32_t places[NUMBER_TEXT_MAX + 1]; // Where each was typed, in characters from 1.
};

// Fails if the text is too long, or if its dots may not be meant to multiply, as in 1.234.567.
MUST_USE bool spelling_read(struct spelling *spelling, const char *typed, struct error *error);

// Of digits that lie side by side in `text`, the first that may begin another column. NULL if they
// were typed as one number, whole or in regular groups.
const char *spelling_find_column(const struct spelling *spelling, const char *digits, size_t count);

// Appends to the message where a character of `text` was typed, and returns false.
bool spelling_fail_at(const struct spelling *spelling, const char *place, struct error *error);

static inline enum spelling_gap spelling_gap_before(const struct spelling *spelling,
                                                    const char *place) {
    return spelling->gaps[place - spelling->text];
}

// The length of the backslash and line end that `text` begins with, or 0 if it begins otherwise.
size_t spelling_continuation(const char *text);
