// The coordinator's calls for other people's miners. Such a miner is given a prefix and chooses the
// rest of each nonce itself, so it can mine but cannot work on posted jobs.
#pragma once

#include "server/coordinator.h"

struct miner {
    char worker[WORKER_NAME_MAX];
    struct bearer bearer;
    uint64_t first_difficulty; // Where vardiff is to start.
    uint8_t extranonce[EXTRANONCE_SIZE];
};

// `changed` is called when the job to mine is another, and when a miner may have lost its place.
// NULL ends that.
void miners_watch(struct coordinator *coordinator, void (*changed)(void *context), void *context);

// Checks that the token is the account's, and that the worker's name is not another account's.
// Then sets the miner's bearer and extranonce, and completes its name: "ACCOUNT.RIG".
MUST_USE bool miners_enrol(struct coordinator *coordinator, struct miner *miner,
                           const char *account, const char *rig, const char *token,
                           struct error *error);
void miners_release(struct coordinator *coordinator, const struct miner *miner);

// Notes that the miner is there. Fails if it may no longer be.
MUST_USE bool miners_greet(struct coordinator *coordinator, const struct miner *miner,
                           struct error *error);

// The job that they can mine now. NULL if there is none, or if it is a public pool's, whose own
// prefix takes the place of theirs.
const struct job *miners_job(const struct coordinator *coordinator);

// The miner's terms for that job, which there must be, just after it was enrolled or greeted.
void miners_lease(struct coordinator *coordinator, struct miner *miner, struct ticket *ticket);

// Answers with judged. A nonce that lacks the miner's prefix is out of range. With a NULL ticket
// the lease is unknown.
void miners_claim(struct coordinator *coordinator, const struct miner *miner,
                  const struct ticket *ticket, const uint8_t *nonce, struct caller caller);
