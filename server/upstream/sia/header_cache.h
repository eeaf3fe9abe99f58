// Headers from /miner/header. Each comes by a request of its own and cannot be changed, so some are
// fetched ahead: more of them when they run out, and fewer when they go unused.
#pragma once

#include "server/upstream/daemon/daemon.h"

enum { CACHED_HEADERS_MAX = 256, HEADER_PATH_MAX = 1024 };

// The state of each kind of upstream that uses /miner/header begins with this.
struct header_cache {
    struct daemon node;
    char path[HEADER_PATH_MAX]; // With its query, if any.
    uint8_t headers[CACHED_HEADERS_MAX][HEADER_SIZE];
    size_t count, wanted;
    uint64_t revision; // The one that the cached headers belong to.

    // What the node last said of its tip, if it says.
    uint8_t tip[ID_SIZE];
    uint64_t tip_height;
    bool knows_tip;
};

static inline struct header_cache *cache_of(struct daemon *node) {
    return (struct header_cache *)node;
}

// For the kinds' tables of functions.
void header_cache_ask_template(struct node_connection *connection, const char *poll_id);
void header_cache_tick(struct upstream *upstream, double now);
bool header_cache_take(struct upstream *upstream, uint64_t extranonce, uint8_t *header);

// Posts a solved header.
void header_cache_send(struct node_connection *connection, node_answer *answer,
                       const uint8_t header[HEADER_SIZE]);
