// Headers from /miner/header. Each comes by a request of its own and cannot be changed, so some are
// fetched ahead: more of them when they run out, and fewer when they go unused.
#pragma once

#include "server/upstream/daemon/daemon.h"

enum { STOCK_MAX = 256, HEADER_PATH_MAX = 1024 };

// The state of each kind that has them begins with this.
struct stock {
    struct daemon node;
    char path[HEADER_PATH_MAX]; // With its query, if any.
    uint8_t headers[STOCK_MAX][HEADER_SIZE];
    size_t count, wanted;
    uint64_t edition; // That they are of.

    // What the node last said of its tip, if it says.
    uint8_t tip[ID_SIZE];
    uint64_t tip_height;
    bool knows_tip;
};

static inline struct stock *stock_of(struct daemon *node) {
    return (struct stock *)node;
}

// For the tables of the kinds.
void stock_ask_template(struct line *line, const char *poll_id);
void stock_tick(struct upstream *upstream, double now);
bool stock_mint(struct upstream *upstream, uint64_t extranonce, uint8_t *header);

// Posts a solved header.
void stock_send(struct line *line, line_answer *answer, const uint8_t header[HEADER_SIZE]);
