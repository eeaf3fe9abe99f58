#include "worker/state/shared_state.h"

void shared_state_init(struct shared_state *shared, const struct worker_options *options,
                       struct heartbeat *heartbeat) {
    *shared = (struct shared_state){
        .options = options,
        .heartbeat = heartbeat,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    lease_queue_init(&shared->leases);
    batch_queue_init(&shared->batches);
}

void shared_state_destroy(struct shared_state *shared) {
    lease_queue_destroy(&shared->leases);
    batch_queue_destroy(&shared->batches);
    checkpoint_folder_close(&shared->checkpoints);
}

void shared_state_count_idle(struct shared_state *shared, enum idle_cause cause, double now) {
    struct algo_counters *counts = &shared->counters.by_server[shared->active_server][shared->algo];
    counts->seconds.idle[cause] += counters_add_elapsed(&shared->counters, counts, now);
}
