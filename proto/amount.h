// Coins are counted in whole base units, and sums of work in hashes. Both take 128 bits.
#pragma once

#include "common/text.h"

typedef unsigned __int128 uint128;

struct short_text amount_text(uint128 amount);

// Accepts decimal digits and nothing else.
MUST_USE bool amount_parse(const char *text, uint128 *amount, struct error *error);
