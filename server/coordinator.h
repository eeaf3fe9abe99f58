// The coordinator joins the pool's rules, the database and the upstream on one event loop.
// Doors decode a request, call it, and encode what it answers.
//
// Each call is answered exactly once, at once or later. No answer speaks of anything that a crash
// could take back.
#pragma once

#include "db/reader.h"
#include "server/pool/pool.h"
#include "server/upstream/upstream.h"

struct coordinator;

struct coordinator_settings {
    struct pool_rules rules;
    const struct upstream_kind *upstream; // NULL to serve posted jobs alone.
    struct upstream_settings upstream_settings;
};

MUST_USE struct coordinator *coordinator_open(uv_loop_t *loop, const char *database,
                                              const struct coordinator_settings *settings,
                                              struct error *error);

// Ends every wait and query. The other calls that are outstanding are answered in their own time.
void coordinator_dismiss(struct coordinator *coordinator);

// No call may be outstanding.
void coordinator_close(struct coordinator *coordinator);

// Who is answered. Each call uses `context`, `unavailable`, and the callbacks that it names.
struct caller {
    void *context;
    const struct caller_functions *functions;
};

struct caller_functions {
    void (*unavailable)(void *context, const char *cause); // Ask again later.
    bool (*connected)(void *context);                      // False once nobody would hear.

    void (*lease)(void *context, const struct lease *lease);
    void (*carry_on)(void *context);
    void (*idle)(void *context, const char *cause);
    void (*judged)(void *context, const enum claim_status *statuses, size_t count);
    void (*reported)(void *context);
    void (*posted)(void *context, int64_t job);
    void (*show_job)(void *context); // The database now has it as it stands.
};

// Answers with lease, carry_on or idle. A worker's new wait ends its earlier one.
void coordinator_work(struct coordinator *coordinator, const struct work_request *request,
                      struct caller caller);

// Answers with judged. Fails, with no answer and no effect, if `searched` is past the lease's end.
MUST_USE bool coordinator_claim(struct coordinator *coordinator, const struct claims *claims,
                                struct caller caller, struct error *error);

// Answers with reported.
void coordinator_report(struct coordinator *coordinator, const struct report *report,
                        struct caller caller);

// Answers with posted.
void coordinator_post_job(struct coordinator *coordinator, const struct job *job,
                          struct caller caller);

// Each answers with show_job, whether or not there is such a job.
void coordinator_cancel_job(struct coordinator *coordinator, int64_t job, struct caller caller);
void coordinator_await_job(struct coordinator *coordinator, int64_t job, double seconds,
                           struct caller caller);

void coordinator_read(struct coordinator *coordinator, struct reading *reading);

struct coordinator_status {
    const struct algo *algo;
    const struct upstream_kind *upstream; // May be NULL.
    struct job mining;                    // Its id is 0 if there is none.
    size_t posted_jobs;
    int64_t started;
};

struct coordinator_status coordinator_status(const struct coordinator *coordinator);
