// Follows the pool's blocks on a Quantus chain, over JSON-RPC, until each is final or orphaned.
//
// The node never answers a solution, so a block is looked for by its seal, at the heights where it
// could be. An error or a null decides nothing: the next pass asks again.
#pragma once

#include <sys/queue.h>

#include "server/net/rpc.h"
#include "server/upstream/quantus/chain.h"
#include "server/upstream/upstream.h"

struct followed {
    struct block block;
    bool suspected;       // Only its job is known: a crash may have lost the rest.
    uint64_t first, last; // The heights where it may still be. `last` is 0 until it is known.
    double added;         // On the steady clock.
    TAILQ_ENTRY(followed) link;
};

struct follower {
    const struct upstream *upstream;
    struct rpc *rpc;
    TAILQ_HEAD(, followed) blocks;
    struct error failure; // Of the last pass, or "".

    // The pass that is under way.
    bool busy;
    uint64_t best, finalized;
    double began;
    struct followed *current;
    uint64_t height;
    uint8_t hash[CHAIN_HASH_SIZE]; // Of the chain's block at that height.
};

void follower_start(struct follower *follower, const struct upstream *upstream,
                    double timeout_seconds);
void follower_stop(struct follower *follower);

void follower_add(struct follower *follower, const struct block *block);

// Looks for a block of this job that has one of the pool's nonces.
void follower_suspect(struct follower *follower, const struct job *job);

// Goes over every block, unless it is doing so already. `best` is the height of a node that is
// in touch with its network, as it was asked for at the time `asked`.
void follower_pass(struct follower *follower, uint64_t best, double asked);
