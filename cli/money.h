// Converts between coins, which people read and type, and the base units of the API.
#pragma once

#include "cli/rest.h"
#include "cli/table.h"
#include "proto/coin.h"

// The coins, with the decimals that the pool has learnt from its nodes.
struct pool_coins {
    struct coin all[COINS];
    const struct coin *usual;
};

MUST_USE bool fetch_coins(const struct cli_options *options, struct pool_coins *known,
                          struct error *error);

// The coin of the row's "chain", or the pool's usual coin if the row has none.
const struct coin *coin_of_row(const struct pool_coins *known, const cJSON *row);

// Rewrites each CELL_AMOUNT field of the row from base units to the form that `show` gives.
void show_in_coins(cJSON *row, const struct column *columns, const struct coin *coin,
                   struct coin_text (*show)(const struct coin *coin, const char *units));

// Adds the chain to the body, and the amount under `key`, which is also the name of its flag. An
// amount with a symbol, such as 5SC, implies its chain.
MUST_USE bool put_amount(cJSON *body, const char *key, const struct cli_options *options,
                         struct error *error);

// The body for recording a payment, without its account and amount.
cJSON *describe_payment(const struct cli_options *options);
