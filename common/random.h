#pragma once

#include <gnutls/crypto.h>

#include "common/memory.h"

// Random bytes that are good enough for a key.
static inline void random_fill(void *bytes, size_t size) {
    require(gnutls_rnd(GNUTLS_RND_KEY, bytes, size) == 0, "the system gives no random bytes");
}
