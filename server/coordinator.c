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

static int64_t restore_account(void *accounts, const char *name) {
    return accounts_add(accounts, name);
}

static void restore_token(void *accounts, const struct token *token) {
    accounts_add_token(accounts, token);
}

static void restore_owner(void *accounts, const char *worker, int64_t account) {
    accounts_adopt(accounts, worker, account);
}

static bool restore(struct coordinator *coordinator, uv_loop_t *loop, struct db *db,
                    struct error *error) {
    struct pool *pool = &coordinator->pool;
    random_fill(coordinator->keys.secret, POOL_KEY_SIZE);
    random_fill(coordinator->keys.identity, POOL_KEY_SIZE);
    db_begin(db, 0);
    load_pool(db, &coordinator->keys);
    pool->last_job = coordinator->keys.last_job;
    prefixes_tag(&pool->prefixes, coordinator->keys.identity);
    load_jobs(db, coordinator->started - pool_grace(pool),
              &(struct job_loader){coordinator, restore_job, restore_searched});
    load_accounts(db, &(struct account_loader){&pool->accounts, restore_account, restore_token,
                                               restore_owner});
    upstreams_open(coordinator, loop, db);
    return db_commit(db, error);
}

static void tick(uv_timer_t *timer) {
    struct coordinator *coordinator = timer->data;
    upstreams_tick(coordinator);
    work_reconsider(coordinator);
    jobs_wake(coordinator, clock_steady());
    pool_prune(&coordinator->pool, clock_now());
}

static bool start(struct coordinator *coordinator, uv_loop_t *loop, struct error *error) {
    const char *database = coordinator->settings.folder->database;
    struct db *db = db_open_writable(database, error);
    if (!db)
        return false;
    bool restored = restore(coordinator, loop, db, error);
    coordinator->writer = writer_open(loop, db);
    if (!restored)
        return fail(error, "cannot read %s: %s", database, error->message);
    if (!(coordinator->reader = reader_open(loop, database, error)))
        return false;
    store_running(coordinator->writer, true);
    upstreams_start(coordinator);
    return true;
}

struct coordinator *coordinator_open(uv_loop_t *loop, const struct coordinator_settings *settings,
                                     struct error *error) {
    struct coordinator *coordinator = allocate(sizeof *coordinator);
    coordinator->settings = *settings;
    coordinator->started = clock_now();
    uint8_t random[POOL_PREFIX_SIZE];
    random_fill(random, sizeof random);
    pool_init(&coordinator->pool, &settings->rules, random, coordinator->started);
    TAILQ_INIT(&coordinator->work_waiters);
    TAILQ_INIT(&coordinator->job_waiters);
    coordinator->tick.data = coordinator;
    uv_timer_init(loop, &coordinator->tick);
    uv_timer_start(&coordinator->tick, tick, TICK_MILLISECONDS, TICK_MILLISECONDS);
    if (start(coordinator, loop, error))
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
    upstreams_close(coordinator);
    // The readers go first, so that the writer, last out, folds the log into the database.
    if (coordinator->reader) {
        reader_close(coordinator->reader);
        store_running(coordinator->writer, false);
    }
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

bool coordinator_adopt(struct coordinator *coordinator, const char *name, int64_t account,
                       struct error *error) {
    int64_t owner = accounts_owner(&coordinator->pool.accounts, name);
    if (owner)
        return owner == account ||
               fail(error, "the worker %s is another account's: give this one another name", name);
    accounts_adopt(&coordinator->pool.accounts, name, account);
    store_worker_seen(coordinator->writer, name, account, clock_now());
    return true;
}

struct worker *coordinator_sight(struct coordinator *coordinator, const char *name, int64_t now) {
    struct worker *worker = roster_greet(&coordinator->pool.roster, name, now);
    if (worker && now - worker->last_stored > SIGHTING_LAG &&
        !writer_trouble(coordinator->writer)) {
        worker->last_stored = now;
        store_worker_seen(coordinator->writer, name,
                          accounts_owner(&coordinator->pool.accounts, name), now);
    }
    return worker;
}

struct worker *coordinator_greet(struct coordinator *coordinator, const char *name, int64_t now,
                                 struct caller caller) {
    struct error error;
    struct worker *worker = NULL;
    if (!coordinator_adopt(coordinator, name, caller.account, &error))
        caller.functions->refused(caller.context, REFUSAL_FORBIDDEN, error.message);
    else if (!(worker = coordinator_sight(coordinator, name, now)))
        caller.functions->unavailable(caller.context, POOL_IS_FULL);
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
        .algo = coordinator->settings.algo,
        .mined = coordinator->mined,
        .mining = pool->mining ? pool->mining->job : (struct job){0},
        .posted_jobs = pool->posted_count,
        .started = coordinator->started,
    };
}
