#include "server/upstream/quantus/health.h"

#include "common/memory.h"

enum { POLL_SECONDS = 1 };

static void finish(struct health_poller *health, const char *failure) {
    error_set(&health->failure, "%s", failure);
    health->last_asked = health->draft.asked;
    health->busy = false;
    health->polled(health->context);
}

static void on_time(void *context, const cJSON *result, const struct error *failure) {
    struct health_poller *health = context;
    health->draft.best_time = chain_time_decode(result);
    health->facts = health->draft;
    finish(health, "");
}

static void on_best(void *context, const cJSON *result, const struct error *failure) {
    struct health_poller *health = context;
    struct chain_header header;
    if (!chain_header_decode(result, &header)) {
        finish(health, failure ? failure->message : "the node gave no usable best header");
        return;
    }
    health->draft.best = header.height;
    if (health->draft.syncing)
        RPC_CALL(health->rpc, on_time, "state_getStorage", cJSON_CreateString(TIME_KEY));
    else
        on_time(health, NULL, NULL);
}

static void on_health(void *context, const cJSON *result, const struct error *failure) {
    struct health_poller *health = context;
    struct json_reader reader = {result, &(struct error){""}, false};
    bool syncing = json_bool(&reader, "isSyncing");
    uint64_t peers = json_whole(&reader, "peers", 0, UINT64_MAX);
    // A development chain says that it needs none.
    bool needs_peers =
        !json_has(&reader, "shouldHavePeers") || json_bool(&reader, "shouldHavePeers");
    if (reader.failed) {
        finish(health, failure ? failure->message : "the node gave no usable health");
        return;
    }
    health->draft.syncing = syncing;
    health->draft.lacks_peers = needs_peers && peers == 0;
    RPC_CALL(health->rpc, on_best, "chain_getHeader", NULL);
}

// The network's name and genesis hash only tell it from other networks, so the poll goes on without
// them.
static void on_genesis(void *context, const cJSON *result, const struct error *failure) {
    struct health_poller *health = context;
    uint8_t hash[CHAIN_HASH_SIZE];
    health->draft.network.genesis[0] = '\0';
    if (chain_hex_decode(result, hash, sizeof hash))
        hex_encode(hash, sizeof hash, health->draft.network.genesis);
    RPC_CALL(health->rpc, on_health, "system_health", NULL);
}

static void on_network(void *context, const cJSON *result, const struct error *failure) {
    struct health_poller *health = context;
    network_set_name(&health->draft.network, cJSON_GetStringValue(result));
    RPC_CALL(health->rpc, on_genesis, "chain_getBlockHash", cJSON_CreateNumber(0));
}

// Another node can be behind the same URL from one poll to the next.
void health_tick(struct health_poller *health, double now) {
    if (health->busy || now < health->due)
        return;
    health->busy = true;
    health->draft.asked = now;
    health->due = now + POLL_SECONDS;
    RPC_CALL(health->rpc, on_network, "system_chain", NULL);
}

void health_poll_now(struct health_poller *health) {
    health->due = 0;
}

void health_start(struct health_poller *health, uv_loop_t *loop, const struct rpc_server *server) {
    health->rpc = rpc_open(loop, server, health);
}

void health_stop(struct health_poller *health) {
    rpc_close(health->rpc);
}
