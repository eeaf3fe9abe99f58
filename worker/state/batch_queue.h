// The batches of curves that a worker holds, from their arrival until the server has heard the last
// of each. This is to factoring what the desk is to mining: no I/O, no locking, and time is an
// argument.
#pragma once

#include <sys/queue.h>

#include "proto/ecm/results.h"

enum errand_state {
    ERRAND_WAITING,
    ERRAND_RUNNING,
    ERRAND_FINISHED, // Its results are being sent.
    ERRAND_GIVEN_UP, // The server has yet to hear so.
    ERRAND_CLOSED,
};

struct errand {
    struct curve_batch batch;
    enum errand_state state;
    size_t server;      // The one to tell about it.
    unsigned strangers; // A bit for each other server that does not know it.
    double began, done; // When it reached the device, and the part of its work that is done.
    double renewed_at;
    struct batch_results results;
    uint32_t delivered; // How many of them the server has answered.
    TAILQ_ENTRY(errand) link;
};

struct errands {
    TAILQ_HEAD(, errand) all; // Oldest first.
    struct errand *on_device; // In whatever state, until the miner lets go of it.
    bool called;              // The present server has said that curves are waiting.
    bool resting;             // The device is too hot to go on.
    double stepped_at;        // The device's last progress.
};

void errands_init(struct errands *errands);
void errands_destroy(struct errands *errands);

// Takes the batch.
struct errand *errands_add(struct errands *errands, const struct curve_batch *batch, size_t server,
                           double now);
void errands_remove(struct errands *errands, struct errand *errand);

// The oldest in this state, or NULL.
struct errand *errands_find(const struct errands *errands, enum errand_state state);

// Whether the device is taken up with factoring, and is to be given no nonces.
bool errands_are_under_way(const struct errands *errands);

// Whether it is time to ask this server for a batch.
bool errands_want_batch(const struct errands *errands, size_t server, double now);

// Asks for no more batches, and gives up each that has not got beyond `state`.
void errands_give_up(struct errands *errands, enum errand_state state);

// Whether its server is due its progress, or word that it is given up.
bool errands_have_news(const struct errands *errands, const struct errand *errand, double now);

// How many results this server has yet to answer.
uint32_t errands_undelivered(const struct errands *errands, size_t server);
