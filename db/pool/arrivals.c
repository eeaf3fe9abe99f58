#include "db/pool/arrivals.h"

#include <string.h>

#include "common/memory.h"
#include "db/sql.h"

enum {
    DIRECT_CLAIMS_MIN = 8, // A request with this many claims goes straight to `shares`.
    SLOT_BITS = 16,
    SLOTS = 1 << SLOT_BITS,
};

// A hash set of the shares in `arrivals`, which has no index. A match only causes the arrivals to
// be moved early, so a false match costs time but cannot give a wrong answer.
struct fingerprint_set {
    size_t count;
    uint64_t slots[SLOTS];
};

static uint64_t fingerprint_of(int64_t work, const uint8_t *nonce, size_t size) {
    uint64_t fingerprint = (uint64_t)work;
    for (size_t i = 0; i < size; i++)
        fingerprint = (fingerprint + nonce[i] + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return fingerprint | 1; // 0 is an empty slot.
}

static uint64_t *slot_of(struct fingerprint_set *set, uint64_t fingerprint) {
    size_t slot = fingerprint >> (64 - SLOT_BITS);
    while (set->slots[slot] && set->slots[slot] != fingerprint)
        slot = (slot + 1) % SLOTS;
    return &set->slots[slot];
}

void arrivals_move(struct db *db) {
    void **cache = db_cache(db);
    const struct fingerprint_set *set = *cache;
    if (set && set->count == 0)
        return;
    db_run(db, sql_arrivals_move, NULL);
    db_run(db, sql_arrivals_clear, NULL);
    *cache = set ? memset(*cache, 0, sizeof *set) : allocate(sizeof *set);
}

// Moves the arrivals if the set is full or may hold this share. Afterwards the set has room, and a
// share that is stored at all is in `shares`.
static struct fingerprint_set *move_if_needed(struct db *db, uint64_t fingerprint) {
    struct fingerprint_set *set = *db_cache(db);
    if (!set || set->count == SLOTS / 2 || *slot_of(set, fingerprint))
        arrivals_move(db);
    return *db_cache(db);
}

// A stored share is reported as a duplicate even if its job is stale, so that a late retry learns
// that the share counted.
static enum claim_status take(struct db *db, const struct claim_batch *batch, int64_t work,
                              const struct judged_claim *claim) {
    if (claim->verdict != CLAIM_ACCEPTED && claim->verdict != CLAIM_STALE)
        return claim->verdict;
    size_t size = batch->terms.algo->nonce_size;
    const struct db_value *share = DB_VALUES(
        DB_INT("work", work), DB_BLOB("nonce", claim->nonce, size), DB_INT("job", batch->job),
        DB_INT("worker", batch->worker), DB_INT("account", batch->account),
        DB_INT("difficulty", batch->terms.difficulty), DB_INT("time", batch->time));
    if (claim->verdict == CLAIM_ACCEPTED && batch->count >= DIRECT_CLAIMS_MIN) {
        arrivals_move(db);
        return db_run(db, sql_share_insert, share) ? CLAIM_ACCEPTED : CLAIM_DUPLICATE;
    }
    uint64_t fingerprint = fingerprint_of(work, claim->nonce, size);
    struct fingerprint_set *set = move_if_needed(db, fingerprint);
    if (db_integer(db, sql_share_is_stored, share))
        return CLAIM_DUPLICATE;
    if (claim->verdict == CLAIM_ACCEPTED) {
        db_run(db, sql_arrival_insert, share);
        *slot_of(set, fingerprint) = fingerprint;
        set->count++;
    }
    return claim->verdict;
}

void arrivals_take(struct db *db, struct claim_batch *batch, int64_t work) {
    for (size_t i = 0; i < batch->count; i++)
        batch->claims[i].status = take(db, batch, work, &batch->claims[i]);
}
