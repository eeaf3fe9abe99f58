// The routes that change the ledger, and the one that describes its coins.
#include <stdlib.h>

#include "common/memory.h"
#include "db/blocks.h"
#include "server/http/calls.h"
#include "server/http/router.h"

struct ledger_route {
    enum ledger_change change;
    enum page page; // Of the row that it answers with.
    struct ledger_keys keys;
};

static bool call_change(struct coordinator *coordinator, const cJSON *body, struct caller caller,
                        struct error *error) {
    const struct http_request *request = caller.context;
    const struct ledger_route *route = request->ledger_route;
    struct ledger_request *change = allocate(sizeof *change);
    bool valid = ledger_request_decode(body, &route->keys, change, error);
    change->id = request->id;
    if (route->page != PAGE_BLOCKS) // A block has its own.
        fill_in_chain(coordinator, change->chain);
    valid = valid && coordinator_change_ledger(coordinator, route->change, change, caller, error);
    free(change);
    return valid;
}

static void change_ledger(struct http_request *request, const struct ledger_route *route) {
    request->page = route->page;
    request->ledger_route = route;
    if (!has_no_parameters(request))
        return;
    if (request->last_segment && !request->id)
        http_refuse(request, MHD_HTTP_NOT_FOUND, "not_found", "an id is a number from 1 on");
    else
        with_body(request, call_change);
}

#define LEDGER_ROUTE(name, ...)                                                                    \
    void name(struct http_request *request) {                                                      \
        change_ledger(request, &(struct ledger_route){__VA_ARGS__});                               \
    }

// clang-format off
LEDGER_ROUTE(route_correct_reward, CORRECT_REWARD, PAGE_BLOCKS, {{"reward"}, {"chain"}})
LEDGER_ROUTE(route_release_block, RELEASE_BLOCK, PAGE_BLOCKS, {.optional = {"account"}})
LEDGER_ROUTE(route_pay, RECORD_PAYMENT, PAGE_PAYMENTS,
             {{"account", "amount", "reference"}, {"chain", "address", "time", "overpay"}})
LEDGER_ROUTE(route_cost, RECORD_PAYMENT, PAGE_PAYMENTS, {{"amount", "reference"}, {"chain", "time"}})
LEDGER_ROUTE(route_void_payment, VOID_PAYMENT, PAGE_PAYMENTS, {{"reason"}})
LEDGER_ROUTE(route_adjust, ADJUST_BALANCE, PAGE_ENTRIES,
             {{"account", "amount", "reason"}, {"chain", "time"}, .takes_minus = true})
LEDGER_ROUTE(route_export_batch, EXPORT_BATCH, PAGE_BATCHES, {.optional = {"chain", "min"}})
LEDGER_ROUTE(route_record_batch, RECORD_BATCH, PAGE_BATCHES,
             {{"lines", "reference"}, {"chain", "stamp", "time", "overpay"}})
LEDGER_ROUTE(route_cancel_batch, CANCEL_BATCH, PAGE_BATCHES, {{"lines"}, {"chain", "stamp"}})
LEDGER_ROUTE(route_cancel_batch_by_id, CANCEL_BATCH, PAGE_BATCHES, {{0}})
// clang-format on

static bool call_confirm(struct coordinator *coordinator, const cJSON *body, struct caller caller,
                         struct error *error) {
    struct json_reader reader = {body, error, false};
    json_allow_keys(&reader, (const char *[]){"take_over", NULL});
    bool take_over = json_has(&reader, "take_over") && json_bool(&reader, "take_over");
    if (!reader.failed)
        coordinator_confirm_ledger(coordinator, take_over, caller);
    return !reader.failed;
}

void route_confirm_ledger(struct http_request *request) {
    if (has_no_parameters(request))
        with_body(request, call_confirm);
}

static cJSON *build_chains(struct db *db, const struct query *query) {
    cJSON *json = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(json, "chains");
    for (const struct coin *usual = coins; usual < coins + COINS; usual++) {
        struct coin coin;
        chain_load_coin(db, usual->chain, &coin);
        struct network network = chain_load(db, coin.chain).network;
        cJSON *row = json_append_object(list);
        cJSON_AddStringToObject(row, "chain", coin.chain);
        cJSON_AddStringToObject(row, "symbol", coin.symbol);
        cJSON_AddNumberToObject(row, "decimals", coin.decimals);
        json_put_text_or_null(row, "network", network.name);
        json_put_text_or_null(row, "genesis", network.genesis);
    }
    cJSON_AddStringToObject(json, "usual", query->status.usual_chain);
    return json;
}

void route_chains(struct http_request *request) {
    struct query query;
    if (query_parse(request, 0, &query))
        query_answer(request, &query, build_chains);
}
