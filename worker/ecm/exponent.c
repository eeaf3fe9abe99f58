#include "worker/ecm/exponent.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <uv.h>

#include "common/memory.h"
#include "kernels/ecm/exponent.h"

struct shared_exponent {
    struct ecm_exponent exponent;
    atomic_uint users;   // The references of engines and batches.
    atomic_uint holders; // One for all the users, and one for the thread.
    mpz_t value;

    uv_mutex_t mutex;
    uv_cond_t finished;
    bool made;
};

static struct shared_exponent *as_shared(struct ecm_exponent *exponent) {
    return CONTAINER_OF(exponent, struct shared_exponent, exponent);
}

static void drop_holder(struct shared_exponent *shared) {
    if (--shared->holders > 0)
        return;
    uv_mutex_destroy(&shared->mutex);
    uv_cond_destroy(&shared->finished);
    mpz_clear(shared->value);
    free(shared);
}

static bool has_users(void *shared) {
    return ((struct shared_exponent *)shared)->users > 0;
}

static void *compute(void *argument) {
    struct shared_exponent *shared = argument;
    bool made = ecm_exponent_make(shared->value, shared->exponent.b1, has_users, shared);
    uv_mutex_lock(&shared->mutex);
    shared->exponent.limbs = mpz_limbs_read(shared->value);
    shared->exponent.bits = mpz_sizeinbase(shared->value, 2);
    shared->made = made;
    uv_cond_broadcast(&shared->finished);
    uv_mutex_unlock(&shared->mutex);
    drop_holder(shared);
    return NULL;
}

struct ecm_exponent *ecm_exponent_begin(uint64_t b1) {
    struct shared_exponent *shared = allocate(sizeof *shared);
    *shared = (struct shared_exponent){.exponent.b1 = b1, .users = 1, .holders = 2};
    mpz_init(shared->value);
    pthread_t thread;
    require(uv_mutex_init(&shared->mutex) == 0 && uv_cond_init(&shared->finished) == 0 &&
                pthread_create(&thread, NULL, compute, shared) == 0 && pthread_detach(thread) == 0,
            "cannot start a thread for the exponent");
    return &shared->exponent;
}

bool ecm_exponent_wait(struct ecm_exponent *exponent, double seconds) {
    struct shared_exponent *shared = as_shared(exponent);
    uv_mutex_lock(&shared->mutex);
    if (!shared->made)
        uv_cond_timedwait(&shared->finished, &shared->mutex, (uint64_t)(seconds * 1e9));
    bool made = shared->made;
    uv_mutex_unlock(&shared->mutex);
    return made;
}

struct ecm_exponent *ecm_exponent_share(struct ecm_exponent *exponent) {
    as_shared(exponent)->users++;
    return exponent;
}

void ecm_exponent_release(struct ecm_exponent *exponent) {
    if (exponent && --as_shared(exponent)->users == 0)
        drop_holder(as_shared(exponent));
}
