// A kind of upstream that does only what a test tells it, and a failover of three of them.
#pragma once

#include "tests/unit/services_fixture.h"

#include "kernels/table.h"
#include "server/upstream/failover.h"

enum { FAKE_UPSTREAMS = 3, FAILOVER_SECONDS = 15 };

struct fake_upstream {
    struct upstream upstream;
    bool has_headers;
    int submitted, owned, witnessed; // Blocks.
};

static inline void fake_start(struct upstream *upstream, const struct chain_tip *tip) {}
static inline void fake_tick(struct upstream *upstream, double now) {}

static inline bool fake_make_header(struct upstream *upstream, uint64_t extranonce,
                                    uint8_t *header) {
    return ((struct fake_upstream *)upstream)->has_headers;
}

static inline bool fake_submit(struct upstream *upstream, struct block *block) {
    return ++((struct fake_upstream *)upstream)->submitted;
}

static inline void fake_follow(struct upstream *upstream, const struct block *block,
                               enum following role) {
    struct fake_upstream *fake = (struct fake_upstream *)upstream;
    ++*(role == FOLLOW_OWN ? &fake->owned : &fake->witnessed);
}

// The upstreams are named "a", "b" and "c".
struct fake_upstreams {
    struct upstream_settings settings[FAKE_UPSTREAMS + 1];
    struct pool pool;
    struct failover *failover;
    struct fake_upstream *all[FAKE_UPSTREAMS];
    char announced[8]; // The upstream of the last job that was announced, or "none".
};

static inline void fake_announce(void *context, const struct job *job) {
    struct fake_upstreams *fakes = context;
    snprintf(fakes->announced, sizeof fakes->announced, "%.4s", job ? job->upstream : "none");
}

static inline void fake_upstreams_open(struct fake_upstreams *fakes, struct fixture *fixture) {
    static const struct upstream_kind kind = {
        .name = "fake",
        .chain = "quantus",
        .size = sizeof(struct fake_upstream),
        .start = fake_start,
        .tick = fake_tick,
        .make_header = fake_make_header,
        .submit = fake_submit,
        .follow = fake_follow,
    };
    for (int i = 0; i < FAKE_UPSTREAMS; i++) {
        fakes->settings[i].section.name[0] = (char)('a' + i);
        fakes->settings[i].kind = &kind;
        fakes->settings[i].failover_seconds = FAILOVER_SECONDS;
    }
    pool_init(&fakes->pool, &(struct pool_rules){.share_seconds = 5},
              (uint8_t[POOL_PREFIX_SIZE]){0});
    struct failover_options options = {
        .services = &fixture->services,
        .upstreams = fakes->settings,
        .algo = &qpow_algo,
        .identity = fixture->record.identity,
        .pool = &fakes->pool,
        .blocks.context = fakes,
        .job = fake_announce,
    };
    fakes->failover = failover_open(&options, fixture->db);
    for (int i = 0; i < FAKE_UPSTREAMS; i++)
        fakes->all[i] = (struct fake_upstream *)failover_upstreams(fakes->failover)[i];
}

static inline void fake_upstreams_close(struct fake_upstreams *fakes) {
    failover_close(fakes->failover);
    pool_destroy(&fakes->pool);
}

static inline void fake_set_state(struct fake_upstreams *fakes, char name,
                                  enum upstream_state state) {
    upstream_set_state(&fakes->all[name - 'a']->upstream, state, "the test says so");
}
