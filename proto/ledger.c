#include "proto/ledger.h"

#include <ctype.h>
#include <stdio.h>

const char *const role_names[] = {"worker", "read", "admin", NULL};

static void read_account(struct json_reader *reader, char account[ACCOUNT_NAME_MAX],
                         char chain[CHAIN_NAME_MAX]) {
    struct error cause;
    const char *name = json_string(reader, "account");
    if (!account_name_check(name, &cause))
        json_refuse(reader, "account", cause.message);
    snprintf(account, ACCOUNT_NAME_MAX, "%s", name);
    if (json_has(reader, "chain"))
        json_text(reader, "chain", chain, CHAIN_NAME_MAX);
    for (; *chain; chain++)
        *chain = (char)tolower((unsigned char)*chain);
}

static uint128 read_amount(struct json_reader *reader, const char *key) {
    struct short_text spare;
    struct error cause;
    uint128 amount;
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(reader->object, key);
    if (!amount_parse(json_digits(reader, item, key, &spare), &amount, &cause))
        json_refuse(reader, key, cause.message);
    return amount;
}

static bool read_request(const cJSON *json, const char *extra_key, struct account_request *request,
                         struct error *error) {
    struct json_reader reader = {json, error, false};
    *request = (struct account_request){0};
    json_allow_keys(&reader, (const char *[]){"account", "chain", "address", extra_key, NULL});
    read_account(&reader, request->account, request->chain);
    if (json_has(&reader, "address"))
        json_text(&reader, "address", request->address, sizeof request->address);
    if (json_has(&reader, "role"))
        request->role = json_choice(&reader, "role", role_names);
    return !reader.failed;
}

bool account_request_decode(const cJSON *json, struct account_request *request,
                            struct error *error) {
    return read_request(json, NULL, request, error);
}

bool token_request_decode(const cJSON *json, struct account_request *request, struct error *error) {
    return read_request(json, "role", request, error);
}

bool payment_decode(const cJSON *json, struct payment *payment, struct error *error) {
    struct json_reader reader = {json, error, false};
    *payment = (struct payment){0};
    json_allow_keys(&reader, (const char *[]){"account", "chain", "amount", "reference", NULL});
    read_account(&reader, payment->account, payment->chain);
    payment->amount = read_amount(&reader, "amount");
    if (payment->amount == 0)
        json_refuse(&reader, "amount", "must be more than 0");
    json_text(&reader, "reference", payment->reference, sizeof payment->reference);
    return !reader.failed;
}

bool reward_decode(const cJSON *json, uint128 *reward, struct error *error) {
    struct json_reader reader = {json, error, false};
    json_allow_keys(&reader, (const char *[]){"reward", NULL});
    *reward = read_amount(&reader, "reward");
    return !reader.failed;
}
