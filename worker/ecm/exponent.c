#include "worker/ecm/exponent.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <uv.h>

#include "common/memory.h"
#include "kernels/ecm/exponent.h"

struct making {
    struct ecm_exponent exponent;
    atomic_uint users;   // References.
    atomic_uint holders; // The users together, and the thread.
    mpz_t value;

    uv_mutex_t mutex;
    uv_cond_t finished;
    bool made;
};

static struct making *as_making(struct ecm_exponent *exponent) {
    return CONTAINER_OF(exponent, struct making, exponent);
}

static void let_go(struct making *making) {
    if (--making->holders > 0)
        return;
    uv_mutex_destroy(&making->mutex);
    uv_cond_destroy(&making->finished);
    mpz_clear(making->value);
    free(making);
}

static bool has_users(void *making) {
    return ((struct making *)making)->users > 0;
}

static void *make(void *argument) {
    struct making *making = argument;
    bool made = ecm_exponent_make(making->value, making->exponent.b1, has_users, making);
    uv_mutex_lock(&making->mutex);
    making->exponent.limbs = mpz_limbs_read(making->value);
    making->exponent.bits = mpz_sizeinbase(making->value, 2);
    making->made = made;
    uv_cond_broadcast(&making->finished);
    uv_mutex_unlock(&making->mutex);
    let_go(making);
    return NULL;
}

struct ecm_exponent *ecm_exponent_begin(uint64_t b1) {
    struct making *making = allocate(sizeof *making);
    *making = (struct making){.exponent.b1 = b1, .users = 1, .holders = 2};
    mpz_init(making->value);
    pthread_t thread;
    require(uv_mutex_init(&making->mutex) == 0 && uv_cond_init(&making->finished) == 0 &&
                pthread_create(&thread, NULL, make, making) == 0 && pthread_detach(thread) == 0,
            "cannot start a thread for the exponent");
    return &making->exponent;
}

bool ecm_exponent_wait(struct ecm_exponent *exponent, double seconds) {
    struct making *making = as_making(exponent);
    uv_mutex_lock(&making->mutex);
    if (!making->made)
        uv_cond_timedwait(&making->finished, &making->mutex, (uint64_t)(seconds * 1e9));
    bool made = making->made;
    uv_mutex_unlock(&making->mutex);
    return made;
}

struct ecm_exponent *ecm_exponent_share(struct ecm_exponent *exponent) {
    as_making(exponent)->users++;
    return exponent;
}

void ecm_exponent_release(struct ecm_exponent *exponent) {
    if (exponent && --as_making(exponent)->users == 0)
        let_go(as_making(exponent));
}
