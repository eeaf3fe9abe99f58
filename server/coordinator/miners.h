// The coordinator's calls for other people's miners. Such a miner is given a prefix, or a header of
// its own, and chooses the rest of each nonce itself. So it can mine but cannot work on posted
// jobs.
#pragma once

#include "server/coordinator/coordinator.h"

// Zero it at first.
struct miner {
    char worker[WORKER_NAME_MAX];
    struct principal principal;
    uint64_t first_difficulty; // Where vardiff is to start,
    uint64_t least_difficulty; // and below which it may not go.
};

// Some builds of ccminer report no Sia hash unless its first four bytes are zero.
#define CCMINER_SIA_DIFFICULTY (UINT64_C(1) << 32)

// `changed` is called when the job to mine is another or has a new edition, when headers are to be
// had again, and when a miner may have lost its place. NULL ends that.
void miners_watch(struct coordinator *coordinator, void (*changed)(void *context), void *context);

// One that no other miner and no lease has.
void miners_take_extranonce(struct coordinator *coordinator, uint8_t extranonce[EXTRANONCE_SIZE]);
void miners_give_back(struct coordinator *coordinator, const uint8_t extranonce[EXTRANONCE_SIZE]);

// Names the miner "ACCOUNT.RIG", after its bearer, and checks that it may work under that name.
MUST_USE bool miners_enrol(struct coordinator *coordinator, struct miner *miner, const char *rig,
                           struct error *error);

// Notes that the miner is there. Fails if it may no longer be.
MUST_USE bool miners_greet(struct coordinator *coordinator, const struct miner *miner,
                           struct error *error);

// The job that they can mine now. NULL if there is none, or if it is a public pool's.
const struct job *miners_job(const struct coordinator *coordinator);

// Where that job comes from. NULL while it is only the last run's.
const struct upstream *miners_upstream(const struct coordinator *coordinator);

// The miner's terms for that job, which there must be, just after it was enrolled or greeted.
// Fails if no header is to be had just now.
MUST_USE bool miners_lease(struct coordinator *coordinator, struct miner *miner,
                           struct signed_lease *lease);

// Whether the nonce is a multiple of the network's factor.
MUST_USE bool miners_check_factor(const struct signed_lease *lease, const uint8_t *nonce,
                                  struct error *error);

// A header that can earn no share may still be a block.
void miners_rescue(struct coordinator *coordinator, const struct miner *miner,
                   const uint8_t *template_bytes, const uint8_t *nonce);

// Answers with judged. With a NULL ticket the lease is unknown, and a NULL nonce is out of range.
void miners_claim(struct coordinator *coordinator, const struct signed_lease *lease,
                  const uint8_t *nonce, struct caller caller);
