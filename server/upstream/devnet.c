// The devnet: a chain of no value that lives in the pool's own database, for trying a pool out.
// Each template commits to the block before it, so the stored blocks are the whole chain. Nobody
// else mines it, so a block is final at once.
#include <gnutls/crypto.h>
#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "kernels/bytes.h"
#include "server/upstream/upstream.h"

enum { FIRST_DIFFICULTY = 12000000, DIFFICULTY_MIN = 100000, PACE_MILLISECONDS = 1000 };

#define MARK "Adit devnet: these blocks are worthless"

struct devnet {
    struct upstream upstream;
    struct upstream_settings settings;
    struct upstream_host host;
    uv_timer_t timer;
    struct job job;
};

// HKDF-Expand, under the pool's identity, of the mark, the height and the parent's hash.
static void build_on(struct devnet *devnet, uint64_t parent_height, const uint8_t *parent_hash) {
    struct job *job = &devnet->job;
    job->height = parent_height + 1;
    uint8_t header[sizeof MARK + 8 + HASH_MAX] = MARK;
    store_be64(&header[sizeof MARK], job->height);
    memcpy(&header[sizeof MARK + 8], parent_hash, job->algo->hash_size);
    gnutls_datum_t key = {(uint8_t *)devnet->host.identity, POOL_KEY_SIZE};
    gnutls_datum_t info = {header, (unsigned)(sizeof MARK + 8 + job->algo->hash_size)};
    require(gnutls_hkdf_expand(GNUTLS_MAC_SHA256, &key, &info, job->template_bytes,
                               job->algo->template_size) == 0,
            "GnuTLS cannot derive a devnet template");
}

// Block times are too few and too random to steer by within a minute, and when the workers slow
// down there are none. So the difficulty follows the pool's speed. Returns whether it moved.
static bool retarget(struct devnet *devnet, double tolerance) {
    struct job *job = &devnet->job;
    double hashrate = devnet->host.hashrate(devnet->host.context, job->algo);
    double wanted =
        fmin(fmax(hashrate * devnet->settings.devnet_block_seconds, DIFFICULTY_MIN), 1e19);
    if (devnet->settings.devnet_difficulty || hashrate == 0 ||
        fabs(log(wanted / (double)job->difficulty.capped)) <= tolerance)
        return false;
    job->difficulty = difficulty_of(job->algo, (uint64_t)wanted);
    return true;
}

static void pace(uv_timer_t *timer) {
    struct devnet *devnet = timer->data;
    if (retarget(devnet, 0.2))
        devnet->host.announce(devnet->host.context, &devnet->job);
}

static struct upstream *devnet_open(const struct upstream_settings *settings,
                                    const struct upstream_host *host, struct error *error) {
    struct devnet *devnet = allocate(sizeof *devnet);
    *devnet = (struct devnet){
        .upstream.kind = &devnet_upstream,
        .settings = *settings,
        .host = *host,
        .timer.data = devnet,
        .job = {.upstream = "devnet", .algo = settings->algo},
    };
    uint64_t resumed = host->tip.height ? host->tip.difficulty.capped : FIRST_DIFFICULTY;
    uint64_t fixed = settings->devnet_difficulty;
    devnet->job.difficulty = difficulty_of(settings->algo, fixed ? fixed : resumed);
    build_on(devnet, host->tip.height, host->tip.hash);
    uv_timer_init(host->loop, &devnet->timer);
    uv_timer_start(&devnet->timer, pace, PACE_MILLISECONDS, PACE_MILLISECONDS);
    host->announce(host->context, &devnet->job);
    return &devnet->upstream;
}

// As a node would, it hashes the nonce against its own template and its own target.
static bool devnet_submit(struct upstream *upstream, const struct job *job, const uint8_t *nonce,
                          enum block_state *state) {
    struct devnet *devnet = CONTAINER_OF(upstream, struct devnet, upstream);
    const struct job *next = &devnet->job;
    uint8_t hash[HASH_MAX];
    next->algo->hash(next->template_bytes, nonce, hash);
    if (memcmp(job->template_bytes, next->template_bytes, TEMPLATE_MAX) != 0 ||
        !algo_solves(next->algo, hash, next->difficulty.target))
        return false;
    *state = BLOCK_FINAL;
    build_on(devnet, next->height, hash);
    retarget(devnet, 0);
    devnet->host.announce(devnet->host.context, next);
    return true;
}

static void free_devnet(uv_handle_t *timer) {
    free(timer->data);
}

static void devnet_close(struct upstream *upstream) {
    struct devnet *devnet = CONTAINER_OF(upstream, struct devnet, upstream);
    uv_close((uv_handle_t *)&devnet->timer, free_devnet);
}

const struct upstream_kind devnet_upstream = {
    .name = "devnet",
    .worthless = true,
    .open = devnet_open,
    .submit = devnet_submit,
    .close = devnet_close,
};
