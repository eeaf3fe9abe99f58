#include "server/upstream/quantus/follower.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"

enum {
    // A job and the height that goes with it come by two roads, and can race.
    MARGIN = 4,
    // With no height to go by, the search allows for three times the chain's pace, and this margin.
    BLIND_SECONDS_A_BLOCK = 4,
    BLIND_MARGIN = 256,
    // A long search goes on in the next pass, so that it holds up no other block. This reaches from
    // the finalized height to the best.
    HEIGHTS_A_PASS = 512,
};

// A pass is a chain of answers: for each block and each height, a hash, then a header, and for a
// block that is found, the coins issued before it.
static rpc_answer on_hash, on_header, on_issuance;

static bool is_placed(const struct block *block) {
    return block->state == BLOCK_CONFIRMED || block->state == BLOCK_FINAL;
}

// Whether this node's word counts against the block.
static bool is_judge(const struct follower *follower, const struct followed *followed) {
    return followed->role == FOLLOW_OWN &&
           strcmp(followed->block.genesis, follower->node.genesis) == 0;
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
// the best that the node had afterwards, unless that node has fallen behind.
static void bound_search(const struct follower *follower, struct followed *followed) {
    const struct block *block = &followed->block;
    uint64_t known = block->state == BLOCK_ORPHANED ? 0 : block->job.height;
    uint64_t best = follower->node.best;
    uint64_t age = (uint64_t)MAX(clock_now() - block->job.created, 0) / MICROSECONDS;
    followed->first = known ? known - MIN(known, MARGIN)
                            : best - MIN(best, age / BLIND_SECONDS_A_BLOCK + BLIND_MARGIN);
    followed->last = MAX(known, best) + (followed->height_is_old ? BLIND_MARGIN : MARGIN);
}

static struct followed *forget(struct follower *follower, struct followed *followed) {
    struct followed *next = TAILQ_NEXT(followed, link);
    TAILQ_REMOVE(&follower->blocks, followed, link);
    free(followed);
    return next;
}

static void visit(struct follower *follower, struct followed *followed) {
    const char *genesis = follower->node.genesis;
    // An orphan is looked for again only if it was judged on another network than this.
    while (followed && followed->block.state == BLOCK_ORPHANED &&
           strcmp(followed->block.genesis, genesis) == 0)
        followed = forget(follower, followed);
    // Those added during this pass come last, and the pass's heights are older than they are.
    if (!followed || followed->added > follower->node.asked) {
        finish_pass(follower, follower->remark.message);
        return;
    }
    struct block *block = &followed->block;
    if (!*block->genesis)
        COPY_TEXT(block->genesis, genesis);
    if (followed->role == FOLLOW_OWN && !is_judge(follower, followed))
        error_set(&follower->remark,
                  "its rpc does not show the network that block %" PRIu64 " is on",
                  block->job.height);
    if (!followed->last)
        bound_search(follower, followed);
    follower->current = followed;
    follower->stop_height = MIN(followed->last, followed->first + HEIGHTS_A_PASS);
    ask_for_hash(follower, is_placed(block) ? block->job.height : followed->first);
}

static void visit_next(struct follower *follower, bool done_with) {
    struct followed *current = follower->current;
    visit(follower, done_with ? forget(follower, current) : TAILQ_NEXT(current, link));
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
    COPY_TEXT(block->genesis, follower->node.genesis);
    if (news && (final || follower->current->role == FOLLOW_OWN))
        report(follower, block);
    visit_next(follower, final && block->reward_source != REWARD_UNKNOWN);
}

// A node may have pruned the state. The block goes on without a reward, and is asked after again.
static void on_issuance(void *context, const cJSON *result, const struct error *failure) {
    struct follower *follower = context;
    struct block *block = &follower->current->block;
    bool known =
        chain_reward(result, follower->upstream->settings->emission_divisor, &block->reward);
    bool news = known && block->reward_source == REWARD_UNKNOWN;
    if (news)
        block->reward_source = REWARD_COMPUTED;
    conclude(follower, news);
}

// Every height where the current block could be is final, and has been looked at.
static void give_up(struct follower *follower) {
    struct followed *followed = follower->current;
    const struct upstream_host *host = follower->upstream->host;
    if (is_judge(follower, followed)) {
        followed->block.state = BLOCK_ORPHANED;
        report(follower, &followed->block);
    } else if (followed->role == FOLLOW_LOST) {
        host->searched(host->context, followed->block.job.id);
    }
    visit_next(follower, true);
}

// The chain has another block at this height.
static void search_on(struct follower *follower) {
    struct followed *followed = follower->current;
    struct block *block = &followed->block;
    bool astray = followed->role == FOLLOW_OWN && !is_judge(follower, followed);
    if (block->state == BLOCK_FINAL || astray) {
        visit_next(follower, false);
        return;
    }
    if (is_placed(block)) {
        // Its template commits to its height, so if it comes back it will be here.
        followed->first = followed->last = follower->stop_height = follower->height;
        block->state = BLOCK_SUBMITTED;
        block->chain_hash_size = 0;
        if (is_judge(follower, followed))
            report(follower, block);
    }
    if (follower->height <= follower->finalized)
        followed->first = follower->height + 1;
    if (follower->height < follower->stop_height)
        ask_for_hash(follower, follower->height + 1);
    else if (followed->first > followed->last)
        give_up(follower);
    else
        visit_next(follower, false);
}

// A header that hashes here as it does on the chain must also have the template. If the chain has
// changed its hash, the nonce alone decides.
static bool is_current_block(const struct follower *follower, const struct chain_header *header) {
    const struct block *block = &follower->current->block;
    return header->sealed && memcmp(header->nonce, block->solution.nonce, SEAL_SIZE) == 0 &&
           (job_has_template(&block->job, header->template_bytes) ||
            memcmp(header->hash, follower->hash, CHAIN_HASH_SIZE) != 0);
}

// A lease's nonce shows whose it is. Another's miner has room for only the first byte of the tag,
// so its block must also be of the last job that was stored.
static void look_for_lost(struct follower *follower, const struct chain_header *header) {
    const struct upstream *upstream = follower->upstream;
    struct block block = follower->current->block;
    size_t shown = job_has_template(&block.job, header->template_bytes) ? 1 : NONCE_TAG_SIZE;
    if (!header->sealed || memcmp(header->nonce, upstream->host->tag, shown) != 0 ||
        follower_find(follower, header->template_bytes))
        return;
    block.job.height = follower->height;
    memcpy(block.job.template_bytes, header->template_bytes, sizeof header->template_bytes);
    memcpy(block.solution.nonce, header->nonce, SEAL_SIZE);
    block.job.algo->hash(block.job.template_bytes, header->nonce, block.solution.hash);
    block.state = BLOCK_CONFIRMED;
    report(follower, &block);
    follower_add(follower, &block, FOLLOW_OWN);
}

static void on_header(void *context, const cJSON *result, const struct error *failure) {
    struct follower *follower = context;
    struct chain_header header;
    if (!chain_header_decode(result, &header)) {
        abandon_pass(follower, failure, "header");
    } else if (follower->current->role == FOLLOW_LOST) {
        look_for_lost(follower, &header);
        search_on(follower);
    } else if (is_current_block(follower, &header)) {
        RPC_CALL(follower->rpc, on_issuance, "state_getStorage", cJSON_CreateString(ISSUANCE_KEY),
                 chain_hash_encode(header.parent));
    } else {
        search_on(follower);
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

void follower_pass(struct follower *follower, const struct health_facts *node) {
    if (follower->busy || TAILQ_EMPTY(&follower->blocks))
        return;
    follower->busy = true;
    follower->node = *node;
    follower->remark = (struct error){""};
    RPC_CALL(follower->rpc, on_finalized_hash, "chain_getFinalizedHead", NULL);
}

struct followed *follower_add(struct follower *follower, const struct block *block,
                              enum following role) {
    struct followed *followed = allocate(sizeof *followed);
    *followed = (struct followed){.block = *block, .role = role, .added = clock_steady()};
    TAILQ_INSERT_TAIL(&follower->blocks, followed, link);
    return followed;
}

const struct followed *follower_find(const struct follower *follower,
                                     const uint8_t *template_bytes) {
    const struct followed *followed;
    TAILQ_FOREACH (followed, &follower->blocks, link)
        if (followed->role != FOLLOW_LOST && job_has_template(&followed->block.job, template_bytes))
            return followed;
    return NULL;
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
    for (struct followed *followed = TAILQ_FIRST(&follower->blocks); followed;)
        followed = forget(follower, followed);
}
