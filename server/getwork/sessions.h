// The miners that use /miner/header, and the headers that each was last given. A header has no room
// for a ticket, so a solved one is known only by having been remembered.
#pragma once

#include "server/coordinator/miners.h"

enum { GUESTS_MAX = 2000, GUEST_HEADERS = 64, GUEST_IDLE_SECONDS = 900 };

struct guest {
    struct miner miner; // First, so that its name is its key.
    struct signed_lease *leases;
    size_t given, capacity;
    double seen;
    TAILQ_ENTRY(guest) link;
};

struct guests {
    void *by_name;
    TAILQ_HEAD(, guest) all; // The longest unseen is first.
    size_t count;
};

void guests_init(struct guests *guests);
void guests_destroy(struct guests *guests);

// The guest of this miner's name, which is made from it if it is new. NULL if there is no room.
// Any other guest may be gone afterwards.
struct guest *guests_greet(struct guests *guests, const struct miner *miner, double now);

void guest_remember(struct guest *guest, const struct signed_lease *lease);

// NULL if that is not one of its last headers.
const struct signed_lease *guest_recall(const struct guest *guest, const uint8_t *template_bytes);
