// Where jobs come from and blocks go. Each kind of upstream is one table of functions.
#pragma once

#include <uv.h>

#include "db/records.h"
#include "server/upstream/header.h"
#include "server/upstream/settings.h"

enum upstream_state {
    UPSTREAM_STARTING, // Only until its first success or failure.
    UPSTREAM_READY,    // Its job is worth mining.
    UPSTREAM_UNREACHABLE,
    UPSTREAM_REFUSED, // By either side, for a cause that waiting will not cure.
    UPSTREAM_SYNCING,
    UPSTREAM_NO_PEERS,
    UPSTREAM_MUTE,
};

extern const char *const upstream_state_names[];

enum { REVISIONS_KEPT = 32 }; // Enough to outlast a lease, however fast revisions come.

// Each kind's own state begins with this.
struct upstream {
    const struct upstream_kind *kind;
    const struct upstream_settings *settings;
    const struct upstream_host *host;
    bool stopped;

    enum upstream_state state;
    struct error cause; // Why it is not ready.
    int64_t since;

    struct job job;     // The latest. Its upstream, algo and chain never change.
    double job_arrived; // On the steady clock; 0 before the first.
    double opened;

    // Where the templates are headers:
    struct template_revision revisions[REVISIONS_KEPT];
    uint64_t revision;     // The latest one's number, or 0.
    double published;      // When that came, on the steady clock.
    uint64_t nonce_factor; // For Sia. From the settings, unless the node gives its own.

    struct network network; // As far as the node has said.
    struct error warning;   // What is amiss and does not stop the mining.
    bool has_warned;        // Since it was opened.
    uint64_t forwarded[FORWARD_STATUSES];
};

// Who is told what becomes of the pool's blocks.
struct block_observer {
    void *context;

    // A block has moved to another state, or there is news of its reward.
    void (*followed)(void *context, const struct block *block);

    // The node has refused a block, or the block has not reached it. The block has the reason.
    void (*refused)(void *context, const struct block *block);

    // The chain has a block that is the pool's, or may be. Most such blocks are stored already.
    void (*found)(void *context, const struct block *block, struct block_origin origin);
};

// What an upstream is given to work with. It may not use the callbacks from its `start` or
// `follow`.
struct upstream_host {
    uv_loop_t *loop;
    const struct algo *algo;
    const uint8_t *identity; // The pool's: POOL_KEY_SIZE bytes.
    const uint8_t *tag;      // NONCE_TAG_SIZE bytes that mark its blocks, and 8 that mark this run.
    bool untagged_blocks;    // Some of its blocks may have no part of that tag.
    const struct chain_record *chain; // As it stood at the start, or the last reload.
    const struct network *network;    // The pool's. Its genesis is empty until it is known.
    struct block_observer blocks;
    void *context;

    // An upstream's state or job has changed, or it has headers to give again.
    void (*changed)(void *context);

    // Up to this height the chain will not change, and has been searched for the pool's blocks.
    void (*searched)(void *context, const struct upstream *upstream, uint64_t height);

    // A share has been sent on to a public pool, or answered by it.
    void (*forwarded)(void *context, struct upstream *upstream, enum forward_status status);

    // The speed of the workers that are present, or 0.
    double (*hashrate)(void *context, const struct algo *algo);
};

// What a node is asked to do about a block.
enum following {
    FOLLOW_OWN,     // To report each change.
    FOLLOW_WITNESS, // To report it if it is final, in case its own node cannot.
};

struct upstream_kind {
    const char *name;
    const char *chain;       // NULL for a public pool, which keeps its blocks to itself.
    const struct algo *algo; // NULL for any.
    bool worthless;
    bool is_bitcoin_family;
    size_t size; // Of its state.

    void (*start)(struct upstream *upstream, const struct chain_tip *last_block);
    void (*tick)(struct upstream *upstream, double now); // Ten times a second.
    void (*stop)(struct upstream *upstream);             // May be NULL.

    // Where the templates are headers: makes a header of the latest revision that nobody else is
    // given. No extranonce is passed twice. If there is no header just now, it fails, and calls
    // `changed` when there is.
    bool (*make_header)(struct upstream *upstream, uint64_t extranonce, uint8_t *header);

    // Submits a solution to one of the upstream's jobs. Returns whether it is a block, and if so
    // fills in what is known of it. A solution that would be a block but cannot be sent is given a
    // reason. May call `changed`.
    bool (*submit)(struct upstream *upstream, struct block *block);

    // Whether a block that it was given has yet to get through. May be NULL.
    bool (*is_sending)(struct upstream *upstream);

    // Also sends the block that `source`, of the same kind, is sending, in case it does
    // not get through there. May be NULL.
    void (*relay)(struct upstream *upstream, const struct upstream *source);

    // Begins to follow a block of an earlier run, or of another node, unless it does so already in
    // this role or as its own. NULL where blocks are final at once.
    void (*follow)(struct upstream *upstream, const struct block *block, enum following role);

    // Reads the files that the settings name, as a connection would. May be NULL.
    bool (*check_files)(const struct upstream_settings *settings, struct error *error);

    // NULL where nobody can be paid. An error's message reads on from the word "address".
    bool (*check_address)(const char *address, struct error *error);
};

extern const struct upstream_kind devnet_upstream, quantus_upstream, stratum_upstream;
extern const struct upstream_kind bitcoin_upstream, siad_upstream, minerd_upstream,
    sia_pool_upstream;

MUST_USE const struct upstream_kind *upstream_kind_of_chain(const char *chain, struct error *error);

// Checks that the chain is known, and that the address, unless it is empty, is one of that chain's.
MUST_USE bool upstream_check_payee(const char *chain, const char *address, struct error *error);

// Copies the settings. The host must outlive the upstream.
struct upstream *upstream_open(const struct upstream_settings *settings,
                               const struct upstream_host *host,
                               const struct chain_tip *last_block);
void upstream_tick(struct upstream *upstream);

// Ends its connections for good. Its job and its revisions' headers can still be read.
void upstream_stop(struct upstream *upstream);
void upstream_close(struct upstream *upstream);

static inline const char *upstream_name(const struct upstream *upstream) {
    return upstream->settings->section.name;
}

static inline bool upstream_has_job(const struct upstream *upstream) {
    return upstream->job_arrived > 0;
}

static inline uint64_t upstream_nonce_factor(const struct upstream *upstream) {
    return header_form(upstream->job.algo) == FORM_SIA ? upstream->nonce_factor : 1;
}

// Whether a block of this template would follow the same tip as the upstream's job.
bool upstream_is_on(const struct upstream *upstream, const uint8_t *template_bytes);

// NULL once the revision is no longer kept.
const struct template_revision *upstream_revision(const struct upstream *upstream, uint64_t number);

// For the kinds:

// Makes the revision the latest, and takes ownership of its body. Frees the bodies of revisions
// that have another parent.
void upstream_publish(struct upstream *upstream, const struct template_revision *revision);

// Whether its node is known to be on another network than the one that the pool mines.
bool upstream_is_foreign(const struct upstream *upstream);

// Logs a change, and tells the host. It is also how the host learns of a change to the job.
// An upstream that is foreign is refused, whatever it says.
void upstream_set_state(struct upstream *upstream, enum upstream_state state, const char *cause);

// Logs a change. "" clears it.
void upstream_set_warning(struct upstream *upstream, const char *warning);

// Puts the template and the difficulty in the job. Returns whether the template is new, which alone
// resets the job's age.
bool upstream_take_job(struct upstream *upstream, const uint8_t *template_bytes,
                       const struct difficulty *difficulty);

// Whether the job has stood for longer than the settings allow. If so, sets the cause.
bool upstream_job_is_old(const struct upstream *upstream, double now, struct error *cause);
