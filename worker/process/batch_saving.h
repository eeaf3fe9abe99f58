// When a batch of curves is saved, and how a device process saves and restores one while its pool
// client runs on. See docs/internals/ecm-checkpoints.md.
#pragma once

#include "worker/ecm/engine.h"
#include "worker/state/shared_state.h"

// A batch that is put aside sooner than this after it began is given up, and not saved.
enum { WORTH_SAVING_SECONDS = 60 };

// The seconds from a batch's start to its first checkpoint, and from each to the next.
double batch_saving_interval(uint64_t b1);

// These are for the search thread. It holds the mutex, which they release while they use the disk.

// Saves the batch that is on the device: its results if it has them, and else `state`.
void batch_saving_write(struct shared_state *shared, struct held_batch *held, void *state,
                        size_t size);

// Brings curves that have just begun to the batch's checkpoint, if it has one that fits them.
void batch_saving_restore(struct shared_state *shared, struct held_batch *held,
                          struct ecm_batch *curves);

// For a device that cannot go on factoring: gives up each unfinished batch, and removes its
// checkpoint.
void batch_saving_discard(struct shared_state *shared);

// Once both threads have ended: saves the results of long batches that no server has taken.
void batch_saving_keep_undelivered(struct shared_state *shared);
