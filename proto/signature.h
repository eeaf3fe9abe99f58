// Bytes with an HMAC, as hex. The server can recognise what it has handed out without storing it.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

enum { POOL_KEY_SIZE = 32, SIGNATURE_SIZE = 16 };

// The first byte of each kind of signed thing, so that none can pass for another.
enum { SIGNED_LEASE = 1, SIGNED_STAMP = 2 };

// The text takes 2 * (size + SIGNATURE_SIZE) digits and a NUL.
void signed_encode(const uint8_t *bytes, size_t size, const uint8_t secret[POOL_KEY_SIZE],
                   char *text);

// False unless signed_encode() made exactly this text with this secret. `bytes` needs room for the
// signature too, and is left with zeros after what was signed.
MUST_USE bool signed_decode(const char *text, const uint8_t secret[POOL_KEY_SIZE], uint8_t *bytes,
                            size_t room);
