// The numbers that `adit factor` is given.
#pragma once

#include <cjson/cJSON.h>

#include "common/error.h"

// The operand is a number, or else a file with one on each line, or "-" for standard input. Returns
// an array of their texts, less blanks and comments. Fails unless curves can be run on every one.
MUST_USE cJSON *numbers_read(const char *operand, struct error *error);
