// The one thread that writes. Its functions and callbacks all run on the event loop.
//
// Writes reach the disk in order, and those added in one turn of the loop commit together, but for
// writer_break(). A commit that fails is tried again until it succeeds, so the disk never falls out
// of step with memory.
#pragma once

#include <uv.h>

#include "db/db.h"

struct writer;

// Runs on the writer's thread, and again if the commit fails.
typedef void write_apply(struct db *db, void *payload);

// Called once. With `stored` true, this write and all before it are synced. With false the disk is
// failing: promise nothing, and touch no part of the payload that `apply` changes.
typedef void write_done(void *context, bool stored);

// Runs on the writer's thread after each commit, before any of its writes is answered.
struct commit_hook {
    void (*run)(struct db *db, void *context); // May be NULL.
    void *context;
};

// Takes the connection.
struct writer *writer_open(uv_loop_t *loop, struct db *db, struct commit_hook hook);

// Stores what is left, or logs that it is lost. Callbacks that are outstanding are told which, and
// may add nothing.
void writer_close(struct writer *writer);

// Returns a zeroed payload to fill before the loop turns. It lives until `done` has returned.
// `apply` may be NULL, just to wait for earlier writes; so may `done`. With no context, `done` is
// given the payload.
void *writer_add(struct writer *writer, write_apply *apply, size_t size, write_done *done,
                 void *context);

// The payload of a write that nobody waits for, to be assigned to.
#define WRITER_QUEUE(writer, apply, type)                                                          \
    (*(type *)writer_add(writer, apply, sizeof(type), NULL, NULL))

// Says that the writes so far need not commit with the rest of this turn's. If they are many, the
// thread then starts on them while the loop goes on. Their payloads must have been filled.
void writer_break(struct writer *writer);

// Why new work should be turned away for now, or NULL if it is welcome.
const char *writer_trouble(const struct writer *writer);
