// Where jobs come from and blocks go. Each kind of upstream is one table of functions.
#pragma once

#include <uv.h>

#include "db/records.h"

struct upstream_settings {
    const struct algo *algo;
    uint64_t devnet_difficulty; // 0 to follow the pool's speed.
    double devnet_block_seconds;
};

// What the coordinator offers an upstream.
struct upstream_host {
    uv_loop_t *loop;
    const uint8_t *identity; // The pool's: POOL_KEY_SIZE bytes.
    struct chain_tip tip;    // The last block that the pool stored for this upstream.
    void *context;

    // This is the job to mine now: its upstream, algo, template, difficulty and height are set.
    // With the template unchanged it is the same job, and only its difficulty moves.
    void (*announce)(void *context, const struct job *job);

    // The speed of the workers that are present, or 0.
    double (*hashrate)(void *context, const struct algo *algo);
};

// Each kind's own state begins with this.
struct upstream {
    const struct upstream_kind *kind;
};

struct upstream_kind {
    const char *name;
    bool worthless;

    // May announce a job before it returns.
    struct upstream *(*open)(const struct upstream_settings *settings,
                             const struct upstream_host *host, struct error *error);

    // Offers a nonce that meets a job's target. Returns false if the upstream can no longer take
    // it. May announce the next job before it returns.
    bool (*submit)(struct upstream *upstream, const struct job *job, const uint8_t *nonce,
                   enum block_state *state);

    void (*close)(struct upstream *upstream);
};

extern const struct upstream_kind devnet_upstream;
