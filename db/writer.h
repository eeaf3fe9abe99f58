// The one thread that writes to the database. Call these functions on the event loop.
//
// Writes reach the disk in order. Those added in one turn of the loop commit together, unless
// writer_break() divides them. A commit that fails is retried until it succeeds, so the disk never
// falls out of step with memory.
#pragma once

#include <uv.h>

#include "db/db.h"

struct writer;

// Runs on the writer's thread, and again if the commit fails.
typedef void write_apply(struct db *db, void *payload);

// Called once, on the event loop. With `stored` true, this write and all before it are synced. With
// false, the disk is failing: promise nothing, and touch no part of the payload that `apply`
// changes.
typedef void write_done(void *context, bool stored);

// Runs on the writer's thread after each commit, before any of its writes is answered.
struct commit_hook {
    void (*run)(struct db *db, void *context); // May be NULL.
    void *context;
};

// Takes ownership of the connection.
struct writer *writer_open(uv_loop_t *loop, struct db *db, struct commit_hook hook);

// Commits the remaining writes, or logs that they are lost. Outstanding callbacks are called with
// the outcome, and must not add writes.
void writer_close(struct writer *writer);

// Queues a write, and returns its zeroed payload, which the caller fills before it returns to the
// event loop. The payload lives until `done` has returned. `done` may be NULL, and so may `apply`,
// to wait only for earlier writes. If `context` is NULL, `done` is given the payload.
void *writer_add(struct writer *writer, write_apply *apply, size_t size, write_done *done,
                 void *context);

// Queues a write with no callback: `WRITER_QUEUE(writer, write_token, struct token) = *token;`
#define WRITER_QUEUE(writer, apply, type)                                                          \
    (*(type *)writer_add(writer, apply, sizeof(type), NULL, NULL))

// Says that the writes so far need not commit with the rest of this turn's. If they are many, the
// thread then starts on them while the loop goes on. Their payloads must have been filled.
void writer_break(struct writer *writer);

// Why new claims should be refused for now, or NULL if the disk is keeping up.
const char *writer_trouble(const struct writer *writer);
