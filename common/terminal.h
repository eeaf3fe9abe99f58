// What is done only for a person at a terminal: colour, and writing over what was written.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#define TERMINAL_ERASE_BELOW "\033[J"

enum colour { COLOUR_NONE, COLOUR_GOOD, COLOUR_WARNING, COLOUR_BAD, COLOUR_FAINT, COLOUR_HEADING };

// Whether the file is a terminal that knows the usual escapes.
bool terminal_is(FILE *file);

// What goes before and after text to colour it. Both are empty off a terminal, or under NO_COLOR.
struct paint {
    const char *on, *off;
};

struct paint terminal_paint(FILE *file, enum colour colour);

// Writes lines where the cursor is, each cut off at the edge and no more than fit. The cursor goes
// back, so that whatever is written next after TERMINAL_ERASE_BELOW takes their place.
void terminal_overlay(FILE *file, const char *lines);
