// The batches of ECM curves that a worker holds, from their arrival until the server has been told
// the last about each. Like the lease queue, it does no I/O and no locking; time is an argument.
#pragma once

#include <sys/queue.h>

#include "proto/ecm/results.h"

enum held_batch_state {
    HELD_SHELVED, // It waits in its checkpoint until its server says to carry on.
    HELD_WAITING,
    HELD_RUNNING,
    HELD_FINISHED, // Its results are being sent.
    HELD_GIVEN_UP, // The server has yet to be told.
    HELD_CLOSED,
};

struct held_batch {
    struct curve_batch batch;
    enum held_batch_state state;
    size_t server;        // Where its progress and results go, by its place in --server.
    unsigned unwanted_by; // A bit for each other server that was offered it, and did not want it.
    double began, done;   // When it reached the device, and how much is done, from 0 to 1.
    double done_before;   // How much was done when it reached the device.
    double renewed_at;
    double short_since;                // When it first lacked the memory to resume, or 0.
    bool postponed;                    // For that cause. The pool client has yet to take note.
    bool worth_saving;                 // It is shelved where a shorter batch would be given up.
    struct short_text checkpoint;      // The name of its file, or "".
    char declined[DECLINE_REASON_MAX]; // Why it was given up, if the device cannot run it.
    struct batch_results results;
    uint32_t delivered; // How many of the results the server has answered.
    TAILQ_ENTRY(held_batch) link;
};

static inline bool held_batch_is_saved(const struct held_batch *held) {
    return *held->checkpoint.text;
}

// Takes an unfinished batch off work: it is shelved if it is worth saving, and else given up.
static inline void held_batch_put_aside(struct held_batch *held) {
    held->state = held->worth_saving ? HELD_SHELVED : HELD_GIVEN_UP;
}

// For a batch that lacks memory. If it has a checkpoint, and has not lacked memory for an hour yet,
// shelves it and returns true.
bool held_batch_postpone(struct held_batch *held, double now);

struct batch_queue {
    TAILQ_HEAD(, held_batch) all; // Oldest first.
    struct held_batch *on_device; // In any state, until the search thread has freed its curves.
    bool invited;                 // The active server has said that curves are waiting.
    bool too_hot;                 // The device must wait to cool.
    double stepped_at;            // When the device last made progress.
};

void batch_queue_init(struct batch_queue *batches);
void batch_queue_destroy(struct batch_queue *batches);

// Takes ownership of the batch's memory.
struct held_batch *batch_queue_add(struct batch_queue *batches, const struct curve_batch *batch,
                                   size_t server, double now);
void batch_queue_remove(struct batch_queue *batches, struct held_batch *held);

// The oldest in this state, or NULL.
struct held_batch *batch_queue_find(const struct batch_queue *batches, enum held_batch_state state);

// Whether the device is busy with ECM, and so is to be given no leases.
bool batch_queue_is_active(const struct batch_queue *batches);

// Whether it is time to ask this server for a batch.
bool batch_queue_wants_batch(const struct batch_queue *batches, size_t server, double now);

// Stops asking for batches, and puts aside each one that has not got beyond `state`.
void batch_queue_put_aside(struct batch_queue *batches, enum held_batch_state state);

// Whether it is time to tell the batch's server of its progress, or that it is given up.
bool batch_queue_has_update(const struct batch_queue *batches, const struct held_batch *held,
                            double now);

// How many results this server has yet to answer.
uint32_t batch_queue_undelivered(const struct batch_queue *batches, size_t server);
