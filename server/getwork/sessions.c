#include "server/getwork/sessions.h"

#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

static void free_guest(void *guest) {
    free(((struct guest *)guest)->leases);
    free(guest);
}

void guests_init(struct guests *guests) {
    *guests = (struct guests){0};
    TAILQ_INIT(&guests->all);
}

void guests_destroy(struct guests *guests) {
    tdestroy(guests->by_name, free_guest);
}

static void forget_idle(struct guests *guests, double now) {
    for (struct guest *guest = TAILQ_FIRST(&guests->all), *next;
         guest && now - guest->seen > GUEST_IDLE_SECONDS; guest = next) {
        next = TAILQ_NEXT(guest, link);
        TAILQ_REMOVE(&guests->all, guest, link);
        tdelete(guest, &guests->by_name, compare_names);
        free_guest(guest);
        guests->count--;
    }
}

struct guest *guests_greet(struct guests *guests, const struct miner *miner, double now) {
    forget_idle(guests, now);
    struct guest **found = tfind(miner->worker, &guests->by_name, compare_names), *guest;
    if (found) {
        guest = *found;
        TAILQ_REMOVE(&guests->all, guest, link);
    } else if (guests->count < GUESTS_MAX) {
        guest = allocate(sizeof *guest);
        guest->miner = *miner;
        require(tsearch(guest, &guests->by_name, compare_names), "out of memory");
        guests->count++;
    } else {
        return NULL;
    }
    guest->seen = now;
    TAILQ_INSERT_TAIL(&guests->all, guest, link);
    return guest;
}

void guest_remember(struct guest *guest, const struct signed_lease *lease) {
    size_t place = guest->given++ % GUEST_HEADERS;
    guest->leases = reserve(guest->leases, &guest->capacity, place + 1, sizeof *lease);
    guest->leases[place] = *lease;
}

const struct signed_lease *guest_recall(const struct guest *guest, const uint8_t *template_bytes) {
    for (size_t i = 0; i < MIN(guest->given, GUEST_HEADERS); i++)
        if (memcmp(guest->leases[i].terms.template_bytes, template_bytes, HEADER_SIZE) == 0)
            return &guest->leases[i];
    return NULL;
}
