// A function that can fail returns false or NULL, and says why in a struct error.
#pragma once

#include <stdbool.h>

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

struct error {
    char message[512];
};

// The arguments may include error->message itself, to add context to an earlier message.
PRINTF_LIKE(2) void error_set(struct error *error, const char *format, ...);

// For `return fail(error, "...")`.
#define fail(...) (error_set(__VA_ARGS__), false)
