// A stamp identifies one state of a pool's database. It goes out with every lease and every batch
// of payments. If a server is shown a genuine stamp that it has no record of issuing, its database
// has been rolled back or superseded.
#pragma once

#include "proto/signature.h"

struct stamp {
    int64_t generation; // Rises with each restore, copy and take-over. Never 0.
    uint64_t run;       // Random at each start.
    int64_t sequence;   // Rises with each start, and each change to money.
};

enum { STAMP_SIZE = 1 + 3 * 8, STAMP_TEXT_SIZE = 2 * (STAMP_SIZE + SIGNATURE_SIZE) + 1 };

struct stamp_text {
    char text[STAMP_TEXT_SIZE];
};

struct stamp_text stamp_seal(struct stamp stamp, const uint8_t secret[POOL_KEY_SIZE]);

// False unless stamp_seal() made exactly this text with this secret.
MUST_USE bool stamp_open(const char *text, const uint8_t secret[POOL_KEY_SIZE],
                         struct stamp *stamp);
