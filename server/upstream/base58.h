// Base58, in which addresses are written.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

#define MISTYPED_WORDS "fails its checksum: a character is mistyped"

// Writes the number's low `size` bytes, big-endian. An error's message reads on from the word
// "address".
MUST_USE bool base58_decode(const char *text, uint8_t *bytes, size_t size, struct error *error);
