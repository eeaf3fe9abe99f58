// The batches of curves that a worker holds, from their arrival until the server has heard the last
// of each. This is to factoring what the desk is to mining: no I/O, no locking, and time is an
// argument.
#pragma once

#include <sys/queue.h>

#include "proto/ecm/results.h"

enum held_batch_state {
    HELD_WAITING,
    HELD_RUNNING,
    HELD_FINISHED, // Its results are being sent.
    HELD_GIVEN_UP, // The server has yet to hear so.
    HELD_CLOSED,
};

struct held_batch {
    struct curve_batch batch;
    enum held_batch_state state;
    size_t server;      // The one to tell about it.
    unsigned strangers; // A bit for each other server that does not know it.
    double began, done; // When it reached the device, and the part of its work that is done.
    double renewed_at;
    struct batch_results results;
    uint32_t delivered; // How many of them the server has answered.
    TAILQ_ENTRY(held_batch) link;
};

struct batch_queue {
    TAILQ_HEAD(, held_batch) all; // Oldest first.
    struct held_batch *on_device; // In whatever state, until the miner lets go of it.
    bool invited;                 // The present server has said that curves are waiting.
    bool too_hot;                 // The device is too hot to go on.
    double stepped_at;            // The device's last progress.
};

void batch_queue_init(struct batch_queue *batches);
void batch_queue_destroy(struct batch_queue *batches);

// Takes the batch.
struct held_batch *batch_queue_add(struct batch_queue *batches, const struct curve_batch *batch,
                                   size_t server, double now);
void batch_queue_remove(struct batch_queue *batches, struct held_batch *held);

// The oldest in this state, or NULL.
struct held_batch *batch_queue_find(const struct batch_queue *batches, enum held_batch_state state);

// Whether the device is taken up with factoring, and is to be given no nonces.
bool batch_queue_is_active(const struct batch_queue *batches);

// Whether it is time to ask this server for a batch.
bool batch_queue_wants_batch(const struct batch_queue *batches, size_t server, double now);

// Asks for no more batches, and gives up each that has not got beyond `state`.
void batch_queue_give_up(struct batch_queue *batches, enum held_batch_state state);

// Whether its server is due its progress, or word that it is given up.
bool batch_queue_has_update(const struct batch_queue *batches, const struct held_batch *held,
                            double now);

// How many results this server has yet to answer.
uint32_t batch_queue_undelivered(const struct batch_queue *batches, size_t server);
