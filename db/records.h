// What is stored, besides the jobs and reports of proto/.
#pragma once

#include "proto/claims.h"
#include "proto/control.h"
#include "proto/job.h"
#include "proto/ledger.h"
#include "proto/report.h"

enum { NONCE_TAG_SIZE = 8, GENESIS_TEXT_SIZE = 65, AUTHOR_SIZE = 32 };

struct pool_record {
    uint8_t secret[POOL_KEY_SIZE], identity[POOL_KEY_SIZE];
    int64_t last_job;
    int64_t kept_since; // Shares from before then may be gone.
    int64_t aged_to;    // What retention last took the time to be, or 0.
    bool keeps_all;     // It is from before there was retention, and by default has none.
};

struct worker_record {
    char name[WORKER_NAME_MAX];
    int64_t id, account;
    int64_t token; // That it uses, or 0 for the data folder's.
    enum control control;
    int64_t last_seen;
};

// How far a posted job has come, in offsets from its start.
struct job_progress {
    uint64_t bound;    // Nothing from here on is needed.
    uint64_t leased;   // Nothing from here on has been given out.
    uint64_t settled;  // Everything before this has been searched.
    uint64_t searched; // How many have been.
};

struct solution {
    uint64_t offset;     // Into the job.
    uint64_t extranonce; // That its header was made with, if it has one. Not stored.
    uint8_t nonce[NONCE_MAX], hash[HASH_MAX];
};

// The judged claims of one request. With an unknown lease, only `count` and `claims` are set.
struct claim_batch {
    int64_t worker, account, job, time;
    struct lease_terms terms;
    size_t count;
    struct judged_claim {
        uint8_t nonce[NONCE_MAX];
        enum claim_status verdict; // The judge's, who does not know what is stored.
        enum claim_status status;  // The writer's: the verdict, or CLAIM_DUPLICATE.
    } claims[];
};

extern const char *const block_state_names[], *const scheme_names[], *const forward_status_names[];

enum block_state { BLOCK_SUBMITTED, BLOCK_CONFIRMED, BLOCK_FINAL, BLOCK_ORPHANED };

struct block {
    struct job job;
    struct solution solution;
    char worker[WORKER_NAME_MAX]; // Empty if it is not new, or its finder is not known.
    enum block_state state;
    bool worthless;
    bool held;    // It was in its chain before it was stored, so it may have been paid.
    int64_t time; // 0 if a search found it, and the chain did not say.
    uint8_t chain_hash[HASH_MAX]; // The chain's name for it, while it is in the chain.
    size_t chain_hash_size;
    char genesis[GENESIS_TEXT_SIZE]; // Of its network, in hex, or "" until that is known.
    uint8_t author[AUTHOR_SIZE];     // Whom it pays, on a chain whose headers say.
    bool has_author, has_reward;
    uint128 reward;   // Always the chain's own word. The operator's is the database's alone.
    char reason[256]; // Why it has not reached the chain, or has no reward. May be empty.
};

// The words may be a node's.
void block_set_reason(struct block *block, const char *reason);

// What a block that a search has found shows of who made it.
struct block_origin {
    bool is_pools; // It bears the pool's tag, or pays its address. Otherwise it only might be ours.
    uint64_t run;  // The one that its nonce or coinbase names, or 0.
};

// What a node says of the network that it is on.
struct network {
    char genesis[GENESIS_TEXT_SIZE]; // The hash of its first block, in hex, or "" if not known.
    char name[64];                   // May be empty.
    unsigned decimals;               // Of its coin, where they vary. Otherwise 0.
};

// The name is a node's word, or NULL.
void network_set_name(struct network *network, const char *name);

// What the pool knows of a chain, whichever node it asks.
struct chain_record {
    struct network network;
    bool mined, has_blocks; // Whether it has shares of the chain, and blocks in it.
    uint64_t search_from;   // The first height that may hold a block that is not stored, or 0.
    int64_t since;          // When it may first have been mined, or 0.
};

enum scheme { SCHEME_PPLNS, SCHEME_PROPORTIONAL, SCHEME_SOLO };

// How a block's reward is shared.
struct credit_terms {
    unsigned scheme;
    double pplns_window; // In multiples of the block's difficulty.
    unsigned fee_millionths;
};

// The account of the data folder's tokens, and so the operator's own.
enum { DEFAULT_ACCOUNT = 1 };

// The fees have no account. The costs of the operator's wallet are paid out of them.
enum { FEE_ACCOUNT = 0 };

// One line of a statement. The fee is account 0's.
struct part {
    int64_t account;
    uint128 work, amount;
};

enum { TOKEN_DIGEST_SIZE = 32 };

struct token {
    uint8_t digest[TOKEN_DIGEST_SIZE]; // First, so that a token is its own key.
    int64_t id, account, created;
    int64_t revoked; // 0 while it stands.
    enum role role;
    size_t workers; // How many of its workers are on the roster. Not stored.
};

// Each share that is sent on to a public pool is counted, and then so is the answer to it.
enum forward_status {
    FORWARD_SENT,
    FORWARD_ACCEPTED,
    FORWARD_STALE,
    FORWARD_REJECTED,
    FORWARD_STATUSES
};

// The last block found for an upstream. Its height is 0 if there is none.
struct chain_tip {
    uint64_t height;
    uint8_t hash[HASH_MAX];
    struct difficulty difficulty;
};

// What one worker did in one period, or several if it is merged.
struct tally {
    double shares, work, work_squared; // The count, and sums over the shares' difficulties.
    double hashes;                     // As reported, like the seconds.
    struct duty seconds;
    double joules;
    struct sensing {
        double seconds, heat;  // With a known temperature, and those seconds times it.
        double joules, hashes; // For the algorithm alone, where the power was known.
    } sensed;
    int64_t last_report;
    bool merged;
};

// Whether this copy of the database can be believed.
struct standing {
    int64_t generation;
    char doubt[sizeof(struct error)]; // Why it may lack some of what has happened, or "".
    int64_t confirmed;                // The sequence at which the operator last vouched for it.
    int64_t latest_seen; // The latest generation of another copy's that it has been shown, or 0.
};

static inline bool standing_is_superseded(const struct standing *standing) {
    return standing->latest_seen > standing->generation;
}
