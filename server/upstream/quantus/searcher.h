// Searches a Quantus chain for the pool's blocks, in case the database lacks one.
#pragma once

#include "server/upstream/quantus/health.h"
#include "server/upstream/search.h"

struct searcher {
    const struct upstream *upstream;
    struct rpc *rpc;
    struct chain_search search;
    struct error failure; // Why it last stopped short, or "".

    bool busy;
    uint64_t best;
    struct block block; // The one that is being examined.
    struct block_origin origin;
};

void searcher_start(struct searcher *searcher, const struct upstream *upstream,
                    const struct rpc_server *server);
void searcher_stop(struct searcher *searcher);

// Searches on, up to the height `best`. The node must be in sync with the pool's network.
void searcher_catch_up(struct searcher *searcher, uint64_t best);
