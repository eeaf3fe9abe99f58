// The numbers that `adit factor` is given.
#pragma once

#include <cjson/cJSON.h>

#include "common/error.h"

// The operand is a number, or else a file of numbers, or "-" for standard input: see
// docs/reference/numbers.md. Returns an array of their texts, less blanks and comments. Fails
// unless number_parse() accepts every one, after it has named a file's first bad lines on standard
// error.
MUST_USE cJSON *numbers_read(const char *operand, struct error *error);
