#include "merkle/parallel_for.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

struct parallel_loop {
    const struct merkle_task *task;
    _Atomic uint64_t taken, unreported;
};

static bool take_batch(struct parallel_loop *loop) {
    const struct merkle_task *task = loop->task;
    uint64_t first = atomic_fetch_add(&loop->taken, task->batch);
    if (first >= task->count)
        return false;
    uint64_t count = MIN(task->batch, task->count - first);
    task->run(task->context, first, count);
    loop->unreported += count * task->permutations_each;
    return true;
}

static void *run_helper(void *loop) {
    while (take_batch(loop))
        continue;
    return NULL;
}

static uint64_t processors(void) {
    cpu_set_t allowed;
    return (uint64_t)(sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : sysconf(_SC_NPROCESSORS_ONLN));
}

bool merkle_parallel_for(struct merkle_call *call, const struct merkle_task *task) {
    struct parallel_loop loop = {task};
    uint64_t allowed = call->options.threads ? call->options.threads : processors();
    uint64_t threads = MIN(allowed, MIN(task->max_threads, task->count / task->batch));
    pthread_t *helpers = threads > 1 ? calloc(threads - 1, sizeof *helpers) : NULL;
    uint64_t started = 0;
    while (helpers && started + 1 < threads &&
           pthread_create(&helpers[started], NULL, run_helper, &loop) == 0)
        started++;

    bool wanted = true;
    while (wanted && take_batch(&loop))
        wanted = merkle_advance(call, atomic_exchange(&loop.unreported, 0));
    loop.taken = task->count;
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    free(helpers);
    return wanted && merkle_advance(call, loop.unreported);
}
