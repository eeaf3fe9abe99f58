// Every worker that the pool has ever had: whose it is, and whether it may work.
#pragma once

#include <sys/queue.h>

#include "server/pool/accounts.h"

enum { ONLINE_SECONDS = 45 }; // A worker is heard from at least at each long poll.

// What a token stands for.
struct principal {
    enum role role;
    int64_t account;
    int64_t token; // Its id, or 0 for one of the data folder's.
    uint8_t digest[TOKEN_DIGEST_SIZE];
    bool tokenless; // It has no token: the settings give its door an account.
};

static inline bool principal_may_work(const struct principal *principal) {
    return principal->account && (principal->role == ROLE_WORKER || principal->role == ROLE_ADMIN);
}

struct known_worker {
    struct worker_record record; // First, so that its name is its key.
    double invalid;              // Its recent invalid claims, which drain away.
    int64_t invalid_at;

    // For the coordinator.
    int64_t last_stored;
    int64_t interrupted; // When it last came back from a silence, or spoke of curves.
    bool faulty;

    SLIST_ENTRY(known_worker) link;
};

// Zero it at first.
struct registry {
    void *by_name;
    int64_t last_id;
    SLIST_HEAD(, known_worker) all;
};

void registry_destroy(struct registry *registry);

// Gives it the next id, if it has none.
struct known_worker *registry_add(struct registry *registry, const struct worker_record *record);

// NULL if there is none.
struct known_worker *registry_find(const struct registry *registry, const char *name);

// Whether the bearer may use this name; `known` is its worker, or NULL.
//
// A name is for ever the account's that used it first, so that a worker's shares, rates and credit
// all lie in one account. It is one token's too, until that is revoked or the worker has been
// silent for five minutes. An admin may use any.
MUST_USE bool registry_may_use(const struct accounts *accounts, const char *name,
                               const struct known_worker *known, struct principal principal,
                               int64_t now, struct error *error);

// Counts invalid claims. Returns whether the worker has sent more than 100 seconds' allowance
// beyond the rate.
bool registry_count_invalid(struct known_worker *known, size_t count, double per_second,
                            int64_t now);
