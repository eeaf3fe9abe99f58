#include "merkle/parallel_for.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

struct crew {
    const struct merkle_chore *chore;
    _Atomic uint64_t taken, unreported;
};

static bool take_batch(struct crew *crew) {
    const struct merkle_chore *chore = crew->chore;
    uint64_t first = atomic_fetch_add(&crew->taken, chore->batch);
    if (first >= chore->count)
        return false;
    uint64_t count = MIN(chore->batch, chore->count - first);
    chore->run(chore->context, first, count);
    crew->unreported += count * chore->permutations_each;
    return true;
}

static void *help(void *crew) {
    while (take_batch(crew))
        continue;
    return NULL;
}

static uint64_t processors(void) {
    cpu_set_t allowed;
    return (uint64_t)(sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : sysconf(_SC_NPROCESSORS_ONLN));
}

bool merkle_share(struct merkle_call *call, const struct merkle_chore *chore) {
    struct crew crew = {chore};
    uint64_t allowed = call->options.threads ? call->options.threads : processors();
    uint64_t threads = MIN(allowed, MIN(chore->threads_most, chore->count / chore->batch));
    pthread_t *helpers = threads > 1 ? calloc(threads - 1, sizeof *helpers) : NULL;
    uint64_t started = 0;
    while (helpers && started + 1 < threads &&
           pthread_create(&helpers[started], NULL, help, &crew) == 0)
        started++;

    bool wanted = true;
    while (wanted && take_batch(&crew))
        wanted = merkle_advance(call, atomic_exchange(&crew.unreported, 0));
    crew.taken = chore->count;
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    free(helpers);
    return wanted && merkle_advance(call, crew.unreported);
}
