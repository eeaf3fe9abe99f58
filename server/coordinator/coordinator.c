// The coordinator's start and end, and what its calls have in common.
#include <math.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/random.h"
#include "db/history.h"
#include "db/load.h"
#include "kernels/bytes.h"
#include "server/coordinator/private.h"

enum { TICK_MILLISECONDS = 100 };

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

static int64_t restore_account(void *pool, const char *name) {
    return accounts_add(&((struct pool *)pool)->accounts, name);
}

static void restore_token(void *pool, const struct token *token) {
    accounts_add_token(&((struct pool *)pool)->accounts, token);
}

static void restore_worker(void *pool, const struct worker_record *worker) {
    registry_add(&((struct pool *)pool)->registry, worker);
}

void coordinator_adjust(struct coordinator *coordinator,
                        const struct coordinator_settings *settings) {
    coordinator->settings.terms = settings->terms;
    coordinator->settings.alerts = settings->alerts;
    coordinator->pool.rules = settings->rules;
    if (coordinator->keys.keeps_all && !settings->keep_is_given) {
        coordinator->pool.rules.keep_seconds = 0;
        log_info("this pool keeps every share, as it did before --keep-days: set that to bound it");
    }
    coordinator->upkeep.prune_due = 0;
    outbox_hurry(&coordinator->watch.outbox);
    miners_notify(coordinator);
}

static bool restore(struct coordinator *coordinator, uv_loop_t *loop, struct db *db,
                    struct error *error) {
    struct pool *pool = &coordinator->pool;
    random_fill(coordinator->keys.secret, POOL_KEY_SIZE);
    random_fill(coordinator->keys.identity, POOL_KEY_SIZE);
    db_begin(db, 0);
    load_pool(db, &coordinator->keys);
    coordinator_adjust(coordinator, &coordinator->settings);
    pool->last_job = coordinator->keys.last_job;
    pool->last_serial = (uint64_t)coordinator->keys.kept_since; // Whatever the clock says.
    prefixes_tag(&pool->prefixes, coordinator->keys.identity);
    coordinator->timeline.folder = coordinator->settings.folder;
    coordinator->timeline.secret = coordinator->keys.secret;
    timeline_open(&coordinator->timeline, db, load_be64(&pool->prefixes.own[NONCE_TAG_SIZE]),
                  coordinator->started);
    load_jobs(db, coordinator->started - pool_grace(pool),
              &(struct job_loader){coordinator, restore_job, restore_searched});
    load_accounts(db,
                  &(struct account_loader){pool, restore_account, restore_token, restore_worker});
    factoring_open(coordinator, db);
    coordinator->any_draining = true;
    if (history_backlog(db) > 1000000)
        log_info("rolling up the stored shares and reports, at about two million a minute");
    history_roll_up(db, NULL);
    upstreams_open(coordinator, loop, db);
    watch_open(coordinator, loop, db);
    return db_commit(db, error);
}

static void tick(uv_timer_t *timer) {
    struct coordinator *coordinator = timer->data;
    upstreams_tick(coordinator);
    factoring_tick(coordinator);
    workers_tick(coordinator);
    upkeep_tick(coordinator);
    watch_tick(coordinator);
    work_reconsider(coordinator);
    jobs_wake(coordinator, clock_steady());
    pool_prune(&coordinator->pool, clock_now());
}

static bool start(struct coordinator *coordinator, uv_loop_t *loop, struct error *error) {
    const char *database = coordinator->settings.folder->database;
    if (!timeline_check_folder(coordinator->settings.folder, error))
        return false;
    struct db *db = db_open_writable(database, error);
    if (!db)
        return false;
    bool restored = restore(coordinator, loop, db, error);
    if (restored)
        timeline_note(db, &coordinator->timeline);
    coordinator->writer = coordinator->watch.outbox.writer = writer_open(
        loop, db, (struct commit_hook){restored ? timeline_note : NULL, &coordinator->timeline});
    if (!restored)
        return fail(error, "cannot read %s: %s", database, error->message);
    if (!(coordinator->reader = reader_open(loop, database, error)))
        return false;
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
    pool_init(&coordinator->pool, &settings->rules, random);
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
    coordinator->watch.dismissed = coordinator->factoring.dismissed = true;
    referee_resume(coordinator);
    work_dismiss(coordinator, "the server is stopping");
    reader_dismiss(coordinator->reader);
    jobs_wake(coordinator, INFINITY);
}

static void free_coordinator(uv_handle_t *timer) {
    free(timer->data);
}

static void close_later(uv_timer_t *timer) {
    coordinator_close(timer->data);
}

void coordinator_close(struct coordinator *coordinator) {
    // Nothing may be outstanding on another thread.
    if (coordinator->watch.looking || coordinator->factoring.grading ||
        coordinator->factoring.trial) {
        uv_timer_start(&coordinator->tick, close_later, 1, 0);
        return;
    }
    watch_close(coordinator);
    upstreams_close(coordinator);
    // The readers go first, so that the writer, last out, folds the log into the database.
    if (coordinator->reader) {
        reader_close(coordinator->reader);
        writer_add(coordinator->writer, history_roll_up, 0, NULL, NULL);
    }
    if (coordinator->writer)
        writer_close(coordinator->writer);
    timeline_close(&coordinator->timeline);
    scheduler_destroy(&coordinator->factoring.scheduler);
    pool_destroy(&coordinator->pool);
    uv_close((uv_handle_t *)&coordinator->tick, free_coordinator);
}

bool coordinator_admit(struct coordinator *coordinator, struct caller caller) {
    const char *trouble =
        ledger_is_superseded(coordinator) ? SUPERSEDED_WORDS : writer_trouble(coordinator->writer);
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

static void answer_saved(struct caller caller, const void *id) {
    caller.functions->saved(caller.context, *(const int64_t *)id);
}

void coordinator_answer_saved(struct coordinator *coordinator, struct caller caller, int64_t id) {
    coordinator_after_sync(coordinator, caller, answer_saved, &id, sizeof id);
}

void coordinator_read(struct coordinator *coordinator, struct reading *reading) {
    reader_add(coordinator->reader, reading);
}

const struct algo *coordinator_algo(const struct coordinator *coordinator) {
    return coordinator->settings.algo;
}

struct coordinator_status coordinator_status(const struct coordinator *coordinator) {
    const struct pool *pool = &coordinator->pool;
    const char *trouble = writer_trouble(coordinator->writer);
    struct coordinator_status status = {
        .algo = coordinator->settings.algo,
        .folder = coordinator->settings.folder,
        .rules = pool->rules,
        .id = load_be32(&pool->prefixes.own[NONCE_TAG_SIZE - 4]),
        .books_trouble = timeline_trouble(&coordinator->timeline),
        .superseded = ledger_is_superseded(coordinator),
        .mined = coordinator->mined,
        .mining = pool->mining ? pool->mining->job : (struct job){0},
        .usual_chain = coordinator_usual_chain(coordinator),
        .posted_jobs = pool->posted_count + coordinator->factoring.scheduler.job_count,
        .open_alerts = coordinator->watch.debounce.open,
        .notices = coordinator->watch.outbox.count,
        .started = coordinator->started,
    };
    const struct upstream *leading = status.mined ? status.mined : coordinator->upstreams[0];
    COPY_TEXT(status.chain, leading ? leading->job.chain : "");
    error_set(&status.trouble, "%s", trouble ? trouble : "");
    return status;
}
