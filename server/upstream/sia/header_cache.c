#include "server/upstream/sia/header_cache.h"

#include <sys/param.h>

#include "common/clock.h"

enum { REPLY_SIZE = ID_SIZE + HEADER_SIZE };

static bool read_header(const struct rpc_reply *reply, struct node_template *fetched,
                        struct node_failure *failure) {
    memset(fetched, 0, sizeof *fetched);
    if (reply->size != REPLY_SIZE)
        return fail(&failure->cause, "the answer has %zu bytes, and not a target and a header's %d",
                    reply->size, REPLY_SIZE);
    memcpy(fetched->target, reply->text, ID_SIZE);
    uint8_t *header =
        memcpy(fetched->revision.header_template.header, &reply->text[ID_SIZE], HEADER_SIZE);
    memset(&header[SIA_NONCE], 0, SIA_TIME - SIA_NONCE);
    return true;
}

static void keep(struct header_cache *cache, const struct node_template *fetched) {
    if (cache->count < CACHED_HEADERS_MAX)
        memcpy(cache->headers[cache->count++], fetched->revision.header_template.header,
               HEADER_SIZE);
}

// Headers of an earlier revision lack the new transactions, and the node may have forgotten them.
static void drop_outdated(struct header_cache *cache) {
    const struct upstream *upstream = &cache->node.upstream;
    if (cache->revision == upstream->revision)
        return;
    cache->wanted -= MIN(cache->count, cache->wanted) / 2;
    cache->count = 0;
    cache->revision = upstream->revision;
    memcpy(cache->headers[cache->count++],
           upstream_revision(upstream, cache->revision)->header_template.header, HEADER_SIZE);
}

static node_answer on_spare;

// These kinds have no long poll, so that connection is free to fetch spare headers.
static void refill(struct header_cache *cache) {
    struct daemon *node = &cache->node;
    if (node->upstream.state == UPSTREAM_READY && cache->count <= cache->wanted &&
        !rpc_is_busy(node->long_poll.rpc))
        connection_get(&node->long_poll, on_spare, "%s", cache->path);
}

static bool on_spare(struct node_connection *connection, const struct rpc_reply *reply,
                     struct node_failure *failure) {
    struct header_cache *cache = cache_of(connection->node);
    struct upstream *upstream = &connection->node->upstream;
    struct node_template fetched;
    if (!read_header(reply, &fetched, failure))
        return false;
    if (upstream->state != UPSTREAM_READY ||
        !upstream_is_on(upstream, fetched.revision.header_template.header) ||
        memcmp(fetched.target, upstream->job.difficulty.target, ID_SIZE) != 0)
        return true;
    drop_outdated(cache);
    keep(cache, &fetched);
    upstream->host->changed(upstream->host->context);
    refill(cache);
    return true;
}

static bool on_template(struct node_connection *connection, const struct rpc_reply *reply,
                        struct node_failure *failure) {
    const struct header_cache *cache = cache_of(connection->node);
    struct node_template fetched;
    if (!read_header(reply, &fetched, failure))
        return false;
    // A block has come between the two questions, so its height must be asked for.
    if (cache->knows_tip &&
        memcmp(fetched.revision.header_template.header, cache->tip, ID_SIZE) != 0) {
        connection->node->ask_due = 0;
        return true;
    }
    fetched.height = cache->knows_tip ? cache->tip_height + 1 : 0;
    return daemon_on_template(connection, &fetched, failure);
}

void header_cache_ask_template(struct node_connection *connection, const char *poll_id) {
    connection_get(connection, on_template, "%s", cache_of(connection->node)->path);
}

void header_cache_tick(struct upstream *upstream, double now) {
    struct header_cache *cache = cache_of(daemon_of(upstream));
    daemon_tick(upstream, now);
    drop_outdated(cache);
    refill(cache);
}

bool header_cache_take(struct upstream *upstream, uint64_t extranonce, uint8_t *header) {
    struct header_cache *cache = cache_of(daemon_of(upstream));
    drop_outdated(cache);
    bool any = cache->count > 0;
    if (any)
        memcpy(header, cache->headers[--cache->count], HEADER_SIZE);
    else
        cache->wanted = MIN(cache->wanted + 1, CACHED_HEADERS_MAX - 1);
    refill(cache);
    return any;
}

void header_cache_send(struct node_connection *connection, node_answer *answer,
                       const uint8_t header[HEADER_SIZE]) {
    connection_post(connection, answer, cache_of(connection->node)->path, header, HEADER_SIZE);
}
