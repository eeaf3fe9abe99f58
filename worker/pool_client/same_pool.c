#include "worker/pool_client/same_pool.h"

bool same_pool_should_probe(const struct pool_client *client, const struct pool_server *server,
                            size_t issuer, enum channel_kind kind) {
    return pool_client_is_active(client, server) && !pool_connection_is_down(&server->connection) &&
           client->servers[issuer].connection.channels[kind].down_since > 0 &&
           !(server->other_pool >> issuer & 1);
}

bool same_pool_record(struct pool_server *server, size_t issuer, enum channel_kind kind,
                      enum probe_answer answer) {
    const struct call *call = &server->connection.channels[kind].call;
    if (!call_succeeded(call))
        answer = call_is_refused_for_good(call) ? PROBE_UNKNOWN : PROBE_UNCLEAR;
    if (answer == PROBE_KNOWN)
        server->same_pool |= 1U << issuer;
    if (answer == PROBE_UNKNOWN)
        server->other_pool |= 1U << issuer;
    return answer == PROBE_KNOWN;
}

bool same_pool_stands_in(const struct pool_server *server, const struct pool_server *other) {
    return server->same_pool >> other->number & 1 && pool_connection_is_down(&other->connection) &&
           !pool_connection_is_failing(&server->connection);
}
