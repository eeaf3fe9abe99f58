// The coordinator's start and end, and what its calls have in common.
#include <math.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/random.h"
#include "db/load.h"
#include "server/coordinator_private.h"

enum { TICK_MILLISECONDS = 100 };

// How far behind a worker's stored "last seen" may be, if it only ever asks for work.
#define SIGHTING_LAG (5 * MICROSECONDS)

static void restore_job(void *context, const struct job *job, struct job_progress progress) {
    struct coordinator *coordinator = context;
    pool_restore_job(&coordinator->pool, job, progress, coordinator->started);
}

static void restore_searched(void *context, int64_t job, uint64_t first, uint64_t past) {
    struct coordinator *coordinator = context;
    struct spans *spans = &pool_find_job(&coordinator->pool, job)->spans;
    uint64_t counted = spans->searched; // The stored count includes this range.
    spans_finish(spans, first, past);
    spans->searched = counted;
}

static bool restore(struct coordinator *coordinator, struct db *db, struct chain_tip *tip,
                    struct error *error) {
    const struct coordinator_settings *settings = &coordinator->settings;
    random_fill(coordinator->keys.secret, POOL_KEY_SIZE);
    random_fill(coordinator->keys.identity, POOL_KEY_SIZE);
    db_begin(db, 0);
    load_pool(db, &coordinator->keys);
    coordinator->pool.last_job = coordinator->keys.last_job;
    load_jobs(db, coordinator->started - pool_grace(&coordinator->pool),
              &(struct job_loader){coordinator, restore_job, restore_searched});
    if (settings->upstream)
        *tip = load_chain_tip(db, settings->upstream->name, settings->upstream_settings.algo);
    return db_commit(db, error);
}

static double hashrate(void *context, const struct algo *algo) {
    const struct coordinator *coordinator = context;
    return roster_hashrate(&coordinator->pool.roster, algo, clock_now());
}

static void tick(uv_timer_t *timer) {
    struct coordinator *coordinator = timer->data;
    work_reconsider(coordinator);
    jobs_wake(coordinator, clock_steady());
    pool_prune(&coordinator->pool, clock_now());
}

static bool start(struct coordinator *coordinator, uv_loop_t *loop, const char *database,
                  struct error *error) {
    const struct coordinator_settings *settings = &coordinator->settings;
    struct upstream_host host = {
        .loop = loop,
        .identity = coordinator->keys.identity,
        .context = coordinator,
        .announce = jobs_announce,
        .hashrate = hashrate,
    };
    struct db *db = db_open_writable(database, error);
    if (!db)
        return false;
    bool restored = restore(coordinator, db, &host.tip, error);
    coordinator->writer = writer_open(loop, db);
    if (!restored)
        return fail(error, "cannot read %s: %s", database, error->message);
    if (!(coordinator->reader = reader_open(loop, database, error)))
        return false;

    // The last run's mining job goes on if the upstream announces it again.
    if (settings->upstream)
        return (coordinator->upstream =
                    settings->upstream->open(&settings->upstream_settings, &host, error));
    if (coordinator->pool.mining)
        jobs_end(coordinator, coordinator->pool.mining, JOB_REPLACED, coordinator->started);
    return true;
}

struct coordinator *coordinator_open(uv_loop_t *loop, const char *database,
                                     const struct coordinator_settings *settings,
                                     struct error *error) {
    struct coordinator *coordinator = allocate(sizeof *coordinator);
    coordinator->settings = *settings;
    coordinator->started = clock_now();
    uint8_t prefix[POOL_PREFIX_SIZE];
    random_fill(prefix, sizeof prefix);
    pool_init(&coordinator->pool, &settings->rules, prefix, coordinator->started);
    TAILQ_INIT(&coordinator->work_waiters);
    TAILQ_INIT(&coordinator->job_waiters);
    coordinator->tick.data = coordinator;
    uv_timer_init(loop, &coordinator->tick);
    uv_timer_start(&coordinator->tick, tick, TICK_MILLISECONDS, TICK_MILLISECONDS);
    if (start(coordinator, loop, database, error))
        return coordinator;
    coordinator_close(coordinator);
    return NULL;
}

void coordinator_dismiss(struct coordinator *coordinator) {
    work_dismiss(coordinator);
    reader_dismiss(coordinator->reader);
    jobs_wake(coordinator, INFINITY);
}

static void free_coordinator(uv_handle_t *timer) {
    free(timer->data);
}

void coordinator_close(struct coordinator *coordinator) {
    if (coordinator->upstream)
        coordinator->upstream->kind->close(coordinator->upstream);
    // The readers go first, so that the writer, last out, folds the log into the database.
    if (coordinator->reader)
        reader_close(coordinator->reader);
    if (coordinator->writer)
        writer_close(coordinator->writer);
    pool_destroy(&coordinator->pool);
    uv_close((uv_handle_t *)&coordinator->tick, free_coordinator);
}

bool coordinator_admit(struct coordinator *coordinator, struct caller caller) {
    const char *trouble = writer_trouble(coordinator->writer);
    if (trouble)
        caller.functions->unavailable(caller.context, trouble);
    return !trouble;
}

struct pending_sync {
    struct coordinator *coordinator;
    struct caller caller;
    synced_callback *then;
    alignas(max_align_t) char data[];
};

static void finish_sync(void *context, bool stored) {
    struct pending_sync *pending = context;
    struct caller caller = pending->caller;
    if (stored)
        pending->then(caller, pending->data);
    else
        caller.functions->unavailable(caller.context, writer_trouble(pending->coordinator->writer));
    free(pending);
}

void coordinator_after_sync(struct coordinator *coordinator, struct caller caller,
                            synced_callback *then, const void *data, size_t size) {
    struct pending_sync *pending = allocate(sizeof *pending + size);
    *pending = (struct pending_sync){coordinator, caller, then};
    memcpy(pending->data, data, size);
    store_sync(coordinator->writer, finish_sync, pending);
}

struct worker *coordinator_greet(struct coordinator *coordinator, const char *name, int64_t now,
                                 struct caller caller) {
    struct worker *worker = roster_greet(&coordinator->pool.roster, name, now);
    if (!worker) {
        caller.functions->unavailable(caller.context,
                                      "the pool has as many workers as it can hold");
    } else if (now - worker->last_stored > SIGHTING_LAG && !writer_trouble(coordinator->writer)) {
        worker->last_stored = now;
        store_worker_seen(coordinator->writer, name, now);
    }
    return worker;
}

static void answer_reported(struct caller caller, const void *data) {
    caller.functions->reported(caller.context);
}

void coordinator_report(struct coordinator *coordinator, const struct report *report,
                        struct caller caller) {
    int64_t now = clock_now();
    if (!coordinator_admit(coordinator, caller) ||
        !coordinator_greet(coordinator, report->worker, now, caller))
        return;
    store_report(coordinator->writer, report, now);
    coordinator_after_sync(coordinator, caller, answer_reported, "", 0);
}

void coordinator_read(struct coordinator *coordinator, struct reading *reading) {
    reader_add(coordinator->reader, reading);
}

struct coordinator_status coordinator_status(const struct coordinator *coordinator) {
    const struct pool *pool = &coordinator->pool;
    return (struct coordinator_status){
        .algo = coordinator->settings.upstream_settings.algo,
        .upstream = coordinator->settings.upstream,
        .mining = pool->mining ? pool->mining->job : (struct job){0},
        .posted_jobs = pool->posted_count,
        .started = coordinator->started,
    };
}
