#include "server/upstream/quantus/follower.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"

enum {
    // A job and the height that goes with it come by two roads, and can race.
    MARGIN = 4,
    // With no height to go by, the search goes back one for each second, which is twelve times the
    // chain's pace, and so many more.
    BLIND_MARGIN = 256,
};

// A pass is a chain of answers: for each block and each height, a hash, then a header, and for a
// block that is found, the coins issued before it.
static rpc_answer on_hash, on_header, on_issuance;

static bool is_placed(const struct block *block) {
    return block->state != BLOCK_SUBMITTED;
}

static void report(const struct follower *follower, const struct block *block) {
    const struct upstream_host *host = follower->upstream->host;
    host->followed(host->context, block);
}

static void finish_pass(struct follower *follower, const char *failure) {
    error_set(&follower->failure, "%s", failure);
    follower->busy = false;
}

static void abandon_pass(struct follower *follower, const struct error *failure, const char *what) {
    struct error error;
    error_set(&error, "the node gave no usable %s", what);
    finish_pass(follower, (failure ? failure : &error)->message);
}

static void ask_for_hash(struct follower *follower, uint64_t height) {
    follower->height = height;
    RPC_CALL(follower->rpc, on_hash, "chain_getBlockHash", cJSON_CreateNumber((double)height));
}

// A job's height may be out of date, but only by being too low. No block was built on more than
// the best that the node had afterwards.
static void bound_search(const struct follower *follower, struct followed *followed) {
    const struct block *block = &followed->block;
    uint64_t known = block->job.height, best = follower->best;
    uint64_t age = (uint64_t)MAX(clock_now() - block->job.created, 0) / MICROSECONDS;
    followed->first = known ? known - MIN(known, MARGIN) : best - MIN(best, age + BLIND_MARGIN);
    followed->last = MAX(known, best) + MARGIN;
    // Most suspicions are groundless, and must not cost a search of all that came while away.
    if (followed->suspected && known)
        followed->last = MIN(followed->last, known + BLIND_MARGIN);
}

static void visit(struct follower *follower, struct followed *followed) {
    // Those added during this pass come last, and the pass's heights are older than they are.
    if (!followed || followed->added > follower->began) {
        finish_pass(follower, "");
        return;
    }
    follower->current = followed;
    if (!followed->last)
        bound_search(follower, followed);
    ask_for_hash(follower,
                 is_placed(&followed->block) ? followed->block.job.height : followed->first);
}

static void visit_next(struct follower *follower, bool done_with) {
    struct followed *current = follower->current, *next = TAILQ_NEXT(current, link);
    if (done_with) {
        TAILQ_REMOVE(&follower->blocks, current, link);
        free(current);
    }
    visit(follower, next);
}

// The current block is in the chain. The finalized height was read before its hash, so the hash
// cannot have changed if it lies at or below that.
static void conclude(struct follower *follower, bool news) {
    struct block *block = &follower->current->block;
    bool final = block->state == BLOCK_FINAL || follower->height <= follower->finalized;
    enum block_state state = final ? BLOCK_FINAL : BLOCK_CONFIRMED;
    news |= state != block->state;
    block->state = state;
    block->job.height = follower->height;
    memcpy(block->chain_hash, follower->hash, block->chain_hash_size = CHAIN_HASH_SIZE);
    if (news)
        report(follower, block);
    visit_next(follower, final && block->reward_source != REWARD_UNKNOWN);
}

// A node may have pruned the state. The block goes on without a reward, and is asked after again.
static void on_issuance(void *context, const cJSON *result, const struct error *failure) {
    struct follower *follower = context;
    struct block *block = &follower->current->block;
    bool known =
        chain_reward(result, follower->upstream->settings->emission_divisor, &block->reward);
    block->reward_source = known ? REWARD_COMPUTED : REWARD_UNKNOWN;
    conclude(follower, known);
}

// The chain has another block at this height.
static void search_on(struct follower *follower) {
    struct followed *followed = follower->current;
    struct block *block = &followed->block;
    if (block->state == BLOCK_FINAL) {
        visit_next(follower, false);
        return;
    }
    if (is_placed(block)) {
        // Its template commits to its height, so if it comes back it will be here.
        followed->first = followed->last = follower->height;
        block->state = BLOCK_SUBMITTED;
        block->chain_hash_size = 0;
        block->reward_source = REWARD_UNKNOWN;
        report(follower, block);
    }
    if (follower->height <= follower->finalized)
        followed->first = follower->height + 1;
    if (follower->height < followed->last) {
        ask_for_hash(follower, follower->height + 1);
        return;
    }
    bool orphaned = followed->first > followed->last;
    if (orphaned && !followed->suspected) {
        block->state = BLOCK_ORPHANED;
        report(follower, block);
    }
    visit_next(follower, orphaned);
}

// A header that hashes here as it does on the chain must also have the template. If the chain has
// changed its hash, the nonce alone decides.
static bool is_ours(const struct follower *follower, const struct chain_header *header) {
    const struct followed *followed = follower->current;
    bool has_template = job_has_template(&followed->block.job, header->template_bytes);
    if (!header->sealed)
        return false;
    if (followed->suspected)
        return has_template && header->nonce[0] == follower->upstream->host->mark;
    return memcmp(header->nonce, followed->block.solution.nonce, SEAL_SIZE) == 0 &&
           (has_template || memcmp(header->hash, follower->hash, CHAIN_HASH_SIZE) != 0);
}

static bool is_followed(const struct follower *follower, const struct job *job,
                        const uint8_t *nonce) {
    const struct followed *other;
    TAILQ_FOREACH (other, &follower->blocks, link)
        if (!other->suspected && job_has_template(&other->block.job, job->template_bytes) &&
            memcmp(other->block.solution.nonce, nonce, SEAL_SIZE) == 0)
            return true;
    return false;
}

static void on_header(void *context, const cJSON *result, const struct error *failure) {
    struct follower *follower = context;
    struct followed *followed = follower->current;
    struct block *block = &followed->block;
    struct chain_header header;
    if (!chain_header_decode(result, &header)) {
        abandon_pass(follower, failure, "header");
    } else if (!is_ours(follower, &header)) {
        search_on(follower);
    } else if (followed->suspected && is_followed(follower, &block->job, header.nonce)) {
        visit_next(follower, true);
    } else {
        followed->suspected = false;
        memcpy(block->solution.nonce, header.nonce, SEAL_SIZE);
        block->job.algo->hash(block->job.template_bytes, header.nonce, block->solution.hash);
        RPC_CALL(follower->rpc, on_issuance, "state_getStorage", cJSON_CreateString(ISSUANCE_KEY),
                 chain_hash_encode(header.parent));
    }
}

static void on_hash(void *context, const cJSON *result, const struct error *failure) {
    struct follower *follower = context;
    const struct block *block = &follower->current->block;
    if (cJSON_IsNull(result))
        visit_next(follower, false);
    else if (!chain_hex_decode(result, follower->hash, CHAIN_HASH_SIZE))
        abandon_pass(follower, failure, "block hash");
    else if (is_placed(block) && block->reward_source != REWARD_UNKNOWN &&
             memcmp(block->chain_hash, follower->hash, CHAIN_HASH_SIZE) == 0)
        conclude(follower, false);
    else
        RPC_CALL(follower->rpc, on_header, "chain_getHeader", chain_hash_encode(follower->hash));
}

static void on_finalized_header(void *context, const cJSON *result, const struct error *failure) {
    struct follower *follower = context;
    struct chain_header header;
    if (chain_header_decode(result, &header)) {
        follower->finalized = header.height;
        visit(follower, TAILQ_FIRST(&follower->blocks));
    } else {
        abandon_pass(follower, failure, "finalized header");
    }
}

static void on_finalized_hash(void *context, const cJSON *result, const struct error *failure) {
    struct follower *follower = context;
    if (chain_hex_decode(result, follower->hash, CHAIN_HASH_SIZE))
        RPC_CALL(follower->rpc, on_finalized_header, "chain_getHeader",
                 chain_hash_encode(follower->hash));
    else
        abandon_pass(follower, failure, "finalized hash");
}

void follower_pass(struct follower *follower, uint64_t best, double asked) {
    if (follower->busy || TAILQ_EMPTY(&follower->blocks))
        return;
    follower->busy = true;
    follower->best = best;
    follower->began = asked;
    RPC_CALL(follower->rpc, on_finalized_hash, "chain_getFinalizedHead", NULL);
}

static void add(struct follower *follower, const struct block *block, bool suspected) {
    struct followed *followed = allocate(sizeof *followed);
    *followed = (struct followed){.block = *block, .suspected = suspected, .added = clock_steady()};
    TAILQ_INSERT_TAIL(&follower->blocks, followed, link);
}

void follower_add(struct follower *follower, const struct block *block) {
    add(follower, block, false);
}

void follower_suspect(struct follower *follower, const struct job *job) {
    add(follower, &(struct block){.job = *job, .time = job->created}, true);
}

void follower_start(struct follower *follower, const struct upstream *upstream,
                    double timeout_seconds) {
    *follower = (struct follower){
        .upstream = upstream,
        .rpc = rpc_open(upstream->host->loop, upstream->settings->rpc, timeout_seconds, follower),
    };
    TAILQ_INIT(&follower->blocks);
}

void follower_stop(struct follower *follower) {
    rpc_close(follower->rpc);
    for (struct followed *followed = TAILQ_FIRST(&follower->blocks), *next; followed;
         followed = next) {
        next = TAILQ_NEXT(followed, link);
        free(followed);
    }
}
