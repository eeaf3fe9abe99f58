#include "worker/process/batch_saving.h"

#include <math.h>

#include "common/clock.h"
#include "common/log.h"

// A worker may lose ten minutes. Two of them are left for its start, and for a slower host.
#define LOSS_SECONDS 480.0
#define EXPONENT_SECONDS_PER_B1 1e-7 // A worker that comes back must make the exponent again.

double batch_saving_interval(uint64_t b1) {
    return fmax(LOSS_SECONDS - EXPONENT_SECONDS_PER_B1 * (double)b1, WORTH_SAVING_SECONDS);
}

// A rig's disk may be a slow USB stick, so the supervisor waits as long as for a process's start.
// Returns a copy of the batch, whose state and server the pool client may change meanwhile.
static struct held_batch begin_disk_use(struct shared_state *shared,
                                        const struct held_batch *held) {
    struct held_batch copy = *held;
    shared->heartbeat->beating = false;
    pthread_mutex_unlock(&shared->mutex);
    return copy;
}

static void end_disk_use(struct shared_state *shared) {
    pthread_mutex_lock(&shared->mutex);
    shared->heartbeat->search_beat = clock_steady();
    shared->heartbeat->beating = true;
}

void batch_saving_write(struct shared_state *shared, struct held_batch *held, void *state,
                        size_t size) {
    struct held_batch copy = begin_disk_use(shared, held);
    struct short_text name = checkpoint_folder_save(&shared->checkpoints, &copy, state, size);
    end_disk_use(shared);
    held->checkpoint = name;
}

static bool restore(const struct checkpoint_folder *folder, const struct held_batch *held,
                    struct ecm_batch *curves, struct error *error) {
    struct checkpoint saved;
    if (!checkpoint_folder_read(folder, held, &saved, error))
        return false;
    bool restored = ecm_batch_restore(curves, saved.state, saved.state_size, error);
    checkpoint_destroy(&saved);
    return restored;
}

void batch_saving_restore(struct shared_state *shared, struct held_batch *held,
                          struct ecm_batch *curves) {
    if (!held_batch_is_saved(held))
        return;
    struct error error;
    struct held_batch copy = begin_disk_use(shared, held);
    bool restored = restore(&shared->checkpoints, &copy, curves, &error);
    end_disk_use(shared);
    if (restored) {
        log_info("%s resumes batch %s, at %.1f%%", shared->request.worker, held->batch.id,
                 100 * ecm_batch_progress(curves));
        return;
    }
    log_warning("%s drops its checkpoint of batch %s, and begins that again: %s",
                shared->request.worker, held->batch.id, error.message);
    checkpoint_folder_remove(&shared->checkpoints, held);
    held->worth_saving = false;
}

void batch_saving_discard(struct shared_state *shared) {
    struct held_batch *held;
    TAILQ_FOREACH (held, &shared->batches.all, link)
        if (held->state != HELD_FINISHED) {
            checkpoint_folder_remove(&shared->checkpoints, held);
            held->worth_saving = false;
        }
    batch_queue_put_aside(&shared->batches, HELD_RUNNING);
}

void batch_saving_keep_undelivered(struct shared_state *shared) {
    struct held_batch *held;
    TAILQ_FOREACH (held, &shared->batches.all, link)
        if (held->state == HELD_FINISHED && held->worth_saving && !held_batch_is_saved(held))
            held->checkpoint = checkpoint_folder_save(&shared->checkpoints, held, NULL, 0);
}
