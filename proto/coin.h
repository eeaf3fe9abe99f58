// Each chain's coin, and amounts as people read and type them. Programs use base units.
#pragma once

#include "proto/amount.h"

enum wallet_format { WALLET_QUANTUS, WALLET_SENDMANY, WALLET_CSV };

struct coin {
    const char *chain, *symbol;
    unsigned decimals;
    bool varies; // Other coins run the same kind of node, so only the node knows the decimals.
    enum wallet_format format;
};

enum { COINS = 4, DECIMALS_MIN = 3, DECIMALS_MAX = 30 };

extern const struct coin coins[COINS];

// NULL if there is no such chain.
const struct coin *coin_of(const char *chain);

// A thousandth of a coin. A smaller payment can fail a whole Quantus batch, and is dust to Bitcoin.
uint128 coin_least_payment(const struct coin *coin);

struct coin_text {
    char text[96];
};

// "0.62", from base units in decimal digits, which may follow a minus.
struct coin_text coin_number(const struct coin *coin, const char *units);

// "0.62 QTC"
struct coin_text coin_text(const struct coin *coin, const char *units);

// Accepts digits with at most one point among them.
MUST_USE bool coin_number_parse(const struct coin *coin, const char *text, uint128 *units,
                                struct error *error);

struct typed_amount {
    uint128 units;
    bool negative;
    const struct coin *coin; // NULL if it was typed in base units.
};

// Accepts "620000000000", "0.62QTC" or "-0.62 qtc". `known` is a copy of `coins` with the pool's
// decimals.
MUST_USE bool typed_amount_parse(const char *text, const struct coin known[COINS],
                                 struct typed_amount *amount, struct error *error);
