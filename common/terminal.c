#include "common/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool terminal_is(FILE *file) {
    const char *kind = getenv("TERM");
    return kind && *kind && strcmp(kind, "dumb") != 0 && isatty(fileno(file));
}

struct paint terminal_paint(FILE *file, enum colour colour) {
    static const char *const escapes[] = {"",         "\033[32m", "\033[33m",
                                          "\033[31m", "\033[2m",  "\033[1m"};
    const char *refusal = getenv("NO_COLOR");
    bool wanted = colour != COLOUR_NONE && !(refusal && *refusal) && terminal_is(file);
    return wanted ? (struct paint){escapes[colour], "\033[0m"} : (struct paint){"", ""};
}
