// One worker's checkpoints: a file for each long batch that it holds. Trouble with a file or with
// the folder is logged here, and stops nothing.
#pragma once

#include "worker/options/options.h"
#include "worker/state/batch_queue.h"
#include "worker/state/checkpoint.h"

enum { CHECKPOINT_FOLDER_MAX = PATH_MAX + WORKER_NAME_MAX };

struct checkpoint_folder {
    const struct worker_options *options;
    const char *worker;
    char path[CHECKPOINT_FOLDER_MAX]; // The folder is made only for the first checkpoint.
    struct error nowhere;             // Why the path is "", if it is.

    // Only the thread that saves uses these.
    bool locked; // Against another process that has the same worker's name.
    int lock;
    bool warned; // That the last save failed.
};

// Adds the batches that earlier processes saved to the queue, each shelved or finished. Removes the
// files that are of no use. The options and the name must outlast the folder. If another process
// has the folder, this waits for it for up to `wait_seconds`.
void checkpoint_folder_open(struct checkpoint_folder *folder, const struct worker_options *options,
                            const char *worker, unsigned wait_seconds, struct batch_queue *batches);

// Takes a zeroed folder too.
void checkpoint_folder_close(struct checkpoint_folder *folder);

// Saves a batch, with its results if it has them, and else with `state`. Returns the file's name
// once that is on disk. After a failure any earlier checkpoint stays, and the name is its, or "".
MUST_USE struct short_text checkpoint_folder_save(struct checkpoint_folder *folder,
                                                  const struct held_batch *held, void *state,
                                                  size_t state_size);

// For a batch that has a checkpoint.
MUST_USE bool checkpoint_folder_read(const struct checkpoint_folder *folder,
                                     const struct held_batch *held, struct checkpoint *checkpoint,
                                     struct error *error);

// Removes the batch's checkpoint, if it has one.
void checkpoint_folder_remove(const struct checkpoint_folder *folder, struct held_batch *held);
