// People read and type coins, and the server speaks base units. These go between the two.
#pragma once

#include "cli/session.h"
#include "cli/table.h"
#include "proto/coin.h"

// As a pool has them.
struct pool_coins {
    struct coin all[COINS];
    const struct coin *usual;
};

MUST_USE bool fetch_coins(const struct options *options, struct pool_coins *known,
                          struct error *error);

// That of the row's "chain", or the usual one.
const struct coin *coin_of_row(const struct pool_coins *known, const cJSON *row);

// Rewrites the row's amounts among these columns in the form that `show` gives.
void show_in_coins(cJSON *row, const struct column *columns, const struct coin *coin,
                   struct coin_text (*show)(const struct coin *coin, const char *units));

// Puts the options' chain in the body, and their amount under `key`, which is also its flag's name.
// An amount in coins says which chain it is of.
MUST_USE bool put_amount(cJSON *body, const char *key, const struct options *options,
                         struct error *error);
