#include "cli/money.h"

#include <strings.h>

bool fetch_coins(const struct cli_options *options, struct pool_coins *known, struct error *error) {
    cJSON *reply = rest_call(options, "GET", "/v1/chains", NULL, error);
    if (!reply)
        return false;
    for (size_t i = 0; i < COINS; i++)
        known->all[i] = coins[i];
    const cJSON *row;
    struct json_reader reader = {reply, error, false};
    cJSON_ArrayForEach (row, json_find(reply, "chains")) {
        const struct coin *coin = coin_of(text_of(row, "chain"));
        reader.object = row;
        if (coin)
            known->all[coin - coins].decimals =
                (unsigned)json_whole(&reader, "decimals", DECIMALS_MIN, DECIMALS_MAX);
    }
    const struct coin *usual = coin_of(text_of(reply, "usual"));
    known->usual = &known->all[usual ? usual - coins : 0];
    cJSON_Delete(reply);
    return !reader.failed;
}

const struct coin *coin_of_row(const struct pool_coins *known, const cJSON *row) {
    const struct coin *coin = coin_of(text_of(row, "chain"));
    return coin ? &known->all[coin - coins] : known->usual;
}

void show_in_coins(cJSON *row, const struct column *columns, const struct coin *coin,
                   struct coin_text (*show)(const struct coin *coin, const char *units)) {
    for (; columns->title; columns++)
        if (columns->format == CELL_AMOUNT && *text_of(row, columns->field))
            cJSON_SetValuestring(cJSON_GetObjectItemCaseSensitive(row, columns->field),
                                 show(coin, text_of(row, columns->field)).text);
}

bool put_amount(cJSON *body, const char *key, const struct cli_options *options,
                struct error *error) {
    if (!*options->amount) {
        put_if_set(body, "chain", options->chain);
        return true;
    }
    struct pool_coins known;
    struct typed_amount amount;
    if (!fetch_coins(options, &known, error))
        return false;
    if (!typed_amount_parse(options->amount, known.all, &amount, error))
        return fail(error, "--%s %s", key, error->message);
    if (amount.coin && *options->chain && strcasecmp(options->chain, amount.coin->chain) != 0)
        return fail(error, "--%s is in %s, which is not the coin of %s", key, amount.coin->symbol,
                    options->chain);
    put_if_set(body, "chain", amount.coin ? amount.coin->chain : options->chain);
    char units[sizeof(struct short_text) + 1];
    snprintf(units, sizeof units, "%s%s", amount.negative ? "-" : "",
             amount_text(amount.units).text);
    cJSON_AddStringToObject(body, key, units);
    return true;
}

cJSON *describe_payment(const struct cli_options *options) {
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "reference", options->reference);
    put_if_set(body, "time", options->time);
    if (options->overpay)
        cJSON_AddTrueToObject(body, "overpay");
    return body;
}
