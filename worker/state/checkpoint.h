// A checkpoint: one file with all that a later process needs to carry on with a batch of curves.
// docs/internals/ecm-checkpoints.md has its layout.
#pragma once

#include "proto/ecm/results.h"

struct checkpoint {
    char worker[WORKER_NAME_MAX];
    struct short_text server; // From checkpoint_server().
    struct curve_batch batch;
    double done;

    // A finished batch has all its results, and any other has the bytes of ecm_batch_save().
    struct batch_results results;
    void *state;
    size_t state_size;
};

// Stands for a server's URL, which is not stored as it might hold a password.
struct short_text checkpoint_server(const char *url);

// Replaces the file. After a crash it holds the old checkpoint or the new.
MUST_USE bool checkpoint_write(const char *path, const struct checkpoint *checkpoint,
                               struct error *error);

// What has been read must be destroyed. After a failure there is nothing to destroy.
MUST_USE bool checkpoint_read(const char *path, struct checkpoint *checkpoint, struct error *error);
void checkpoint_destroy(struct checkpoint *checkpoint);
