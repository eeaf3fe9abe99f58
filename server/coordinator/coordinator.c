// The coordinator's start, its tick and its end.
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/random.h"
#include "db/pool/accounts.h"
#include "db/pool/history.h"
#include "db/pool/load.h"
#include "db/pool/workers.h"
#include "kernels/bytes.h"
#include "server/coordinator/factoring/private.h"
#include "server/coordinator/maintenance.h"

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

static int64_t restore_account(void *pool, const struct account *account) {
    return accounts_restore(&((struct pool *)pool)->accounts, account);
}

static void restore_token(void *pool, const struct token *token) {
    accounts_add_token(&((struct pool *)pool)->accounts, token);
}

static void restore_worker(void *pool, const struct worker_record *worker) {
    worker_table_add(&((struct pool *)pool)->workers, worker);
}

static void restore_pool(struct coordinator *coordinator, struct db *db) {
    struct pool *pool = &coordinator->pool;
    random_fill(coordinator->record.secret, POOL_KEY_SIZE);
    random_fill(coordinator->record.identity, POOL_KEY_SIZE);
    load_pool(db, &coordinator->record);
    pool->last_job = coordinator->record.last_job;
    prefixes_tag(&pool->prefixes, coordinator->record.identity);
    load_jobs(db, coordinator->started - pool_grace(pool),
              &(struct job_loader){coordinator, restore_job, restore_searched});
    load_accounts(db, &(struct account_loader){pool, restore_account, restore_token});
    load_workers(db, restore_worker, pool);
    coordinator->any_draining = true;
    history_weigh_shares(db);
}

static void open_modules(struct coordinator *coordinator, struct db *db) {
    const struct coordinator_settings *settings = &coordinator->settings;
    struct coordinator_modules *modules = &coordinator->modules;
    const struct services *services = &modules->services;
    struct pool *pool = &coordinator->pool;
    modules->timeline = timeline_open(services, settings->folder, coordinator->record.secret,
                                      load_be64(&pool->prefixes.own[NONCE_TAG_SIZE]), db);
    modules->settler = settler_open(services);
    modules->payouts = payouts_open(services, modules->timeline, modules->settler, &pool->accounts,
                                    &settings->terms);
    factoring_open(coordinator, db);
    struct failover_options failover = {
        .services = services,
        .upstreams = settings->upstreams,
        .algo = settings->algo,
        .identity = coordinator->record.identity,
        .untagged_blocks = settings->untagged_blocks,
        .pool = pool,
        .blocks = blocks_observer(coordinator),
        .job = jobs_announce,
    };
    modules->failover = failover_open(&failover, db);
    struct alert_sources sources = {
        .services = services,
        .settings = &settings->alerts,
        .algo = settings->algo,
        .folder = settings->folder,
        .pool = pool,
        .scheduler = &coordinator->scheduler,
        .failover = modules->failover,
        .timeline = modules->timeline,
        .settler = modules->settler,
    };
    modules->alerts = alerts_open(&sources, db);
    coordinator->maintenance = maintenance_open(services, &coordinator->record);
}

static void suspend_if_superseded(void *context) {
    const struct coordinator_modules *modules = coordinator_modules(context);
    failover_suspend(modules->failover, timeline_is_superseded(modules->timeline));
}

static void subscribe(struct coordinator *coordinator) {
    struct notifier *notifier = coordinator->modules.services.notifier;
    notifier_subscribe(notifier, CHANGED_TIMELINE, suspend_if_superseded, coordinator);
    notifier_subscribe(notifier, CHANGED_FACTORS, factoring_review, coordinator);
    notifier_subscribe(notifier, CHANGED_POSTED_JOBS, jobs_review_waiters, coordinator);
    notifier_subscribe(notifier,
                       CHANGED_MINING | CHANGED_POSTED_JOBS | CHANGED_ACCESS | CHANGED_TIMELINE,
                       leases_review_polls, coordinator);
}

static void tick(uv_timer_t *timer) {
    struct coordinator *coordinator = timer->data;
    timekeeper_tick(&coordinator->timekeeper, writer_of(coordinator));
    failover_tick(coordinator->modules.failover);
    factoring_tick(coordinator);
    workers_tick(coordinator);
    maintenance_tick(coordinator->maintenance);
    settler_tick(coordinator->modules.settler);
    alerts_tick(coordinator->modules.alerts, maintenance_owed_tasks(coordinator->maintenance));
    reader_tick(coordinator->modules.services.reader);
    leases_review_polls(coordinator);
    jobs_review_waiters(coordinator);
    pool_prune(&coordinator->pool, clock_now());
}

// The last run's job continues if its upstream might announce it again. A public pool's job does
// not, as it was valid only on its connection.
static void begin_mining(struct coordinator *coordinator) {
    struct failover *failover = coordinator->modules.failover;
    const struct pool_job *last = coordinator->pool.mining;
    const struct upstream *upstream = last ? failover_find(failover, last->job.upstream) : NULL;
    if (!upstream || !*last->job.chain || strcmp(last->job.chain, upstream->job.chain) != 0)
        jobs_announce(coordinator, NULL);
    suspend_if_superseded(coordinator);
    failover_tick(failover);
}

static bool start(struct coordinator *coordinator, struct db *db, struct error *error) {
    struct services *services = &coordinator->modules.services;
    const char *path = coordinator->settings.folder->database;
    db_begin(db, 0);
    timekeeper_start(&coordinator->timekeeper, db);
    coordinator->started = clock_now();
    restore_pool(coordinator, db);
    open_modules(coordinator, db);
    struct commit_hook hook = {0};
    if (db_commit(db, error)) {
        hook = (struct commit_hook){timeline_note, coordinator->modules.timeline};
        hook.run(db, hook.context);
    }
    services->writer = writer_open(services->loop, db, hook);
    if (!hook.run)
        return fail(error, "cannot read %s: %s", path, error->message);
    if (!(services->reader = reader_open(services->loop, path, error)) ||
        !settler_connect(coordinator->modules.settler, path, error))
        return false;
    coordinator_reload(coordinator, &coordinator->settings);
    subscribe(coordinator);
    begin_mining(coordinator);
    uv_timer_start(&coordinator->tick, tick, TICK_MILLISECONDS, TICK_MILLISECONDS);
    return true;
}

struct coordinator *coordinator_open(uv_loop_t *loop, const struct coordinator_settings *settings,
                                     struct error *error) {
    struct db *db = timeline_check_folder(settings->folder, error)
                        ? db_open_writable(settings->folder->database, error)
                        : NULL;
    if (!db)
        return NULL;
    struct coordinator *coordinator = allocate(sizeof *coordinator);
    coordinator->settings = *settings;
    coordinator->modules.services = (struct services){loop, notifier_open(loop)};
    uint8_t random[POOL_PREFIX_SIZE];
    random_fill(random, sizeof random);
    pool_init(&coordinator->pool, &settings->rules, random);
    TAILQ_INIT(&coordinator->long_polls);
    TAILQ_INIT(&coordinator->job_waiters);
    coordinator->tick.data = coordinator;
    uv_timer_init(loop, &coordinator->tick);
    if (start(coordinator, db, error))
        return coordinator;
    coordinator_close(coordinator);
    return NULL;
}

void coordinator_reload(struct coordinator *coordinator,
                        const struct coordinator_settings *settings) {
    struct pool_rules *rules = &coordinator->pool.rules;
    coordinator->settings.terms = settings->terms;
    coordinator->settings.alerts = settings->alerts;
    *rules = settings->rules;
    if (coordinator->record.keeps_all && !settings->keep_is_given) {
        rules->keep_seconds = 0;
        log_info("this pool keeps every share, as it did before --keep-days: set that to bound it");
    }
    if (settings->algo == coordinator->settings.algo)
        failover_reload(coordinator->modules.failover, settings->upstreams);
    else
        log_warning("the upstreams stay as they were, as mining %s in place of %s takes a restart",
                    settings->algo->name, coordinator->settings.algo->name);
    struct next_block next = {.terms = settings->terms};
    COPY_TEXT(next.chain, failover_chain(coordinator->modules.failover));
    maintenance_keep(coordinator->maintenance, rules->keep_seconds, &next);
    alerts_on_reload(coordinator->modules.alerts);
    mark_changed(coordinator, CHANGED_ACCESS);
}

void coordinator_begin_shutdown(struct coordinator *coordinator) {
    coordinator->stopping = true;
    alerts_begin_shutdown(coordinator->modules.alerts);
    settler_begin_shutdown(coordinator->modules.settler);
    recheck_resume(coordinator);
    leases_review_polls(coordinator);
    reader_begin_shutdown(coordinator->modules.services.reader);
    jobs_review_waiters(coordinator);
}

static void free_coordinator(uv_handle_t *timer) {
    free(timer->data);
}

static void close_later(uv_timer_t *timer) {
    coordinator_close(timer->data);
}

void coordinator_close(struct coordinator *coordinator) {
    struct coordinator_modules *modules = &coordinator->modules;
    struct services *services = &modules->services;
    if (alerts_are_busy(modules->alerts) || factoring_is_busy(coordinator) ||
        failover_is_busy(modules->failover) || settler_is_busy(modules->settler)) {
        uv_timer_start(&coordinator->tick, close_later, 1, 0);
        return;
    }
    // The readers close first, so that the writer is the last connection and folds the write-ahead
    // log into the database. The writer's last callbacks still use the modules.
    if (services->reader) {
        reader_close(services->reader);
        writer_add_task(services->writer, TASK_ROLL_UPS, history_roll_up, sizeof(struct roll_up),
                        NULL, NULL);
        timekeeper_save(&coordinator->timekeeper, services->writer);
    }
    settler_disconnect(modules->settler);
    failover_close(modules->failover);
    writer_close(services->writer);
    maintenance_close(coordinator->maintenance);
    alerts_close(modules->alerts);
    factoring_close(coordinator);
    payouts_close(modules->payouts);
    settler_close(modules->settler);
    timeline_close(modules->timeline);
    notifier_close(services->notifier);
    pool_destroy(&coordinator->pool);
    uv_close((uv_handle_t *)&coordinator->tick, free_coordinator);
}

const struct coordinator_modules *coordinator_modules(const struct coordinator *coordinator) {
    return &coordinator->modules;
}

const struct algo *coordinator_algo(const struct coordinator *coordinator) {
    return coordinator->settings.algo;
}

struct coordinator_status coordinator_status(const struct coordinator *coordinator) {
    const struct coordinator_modules *modules = &coordinator->modules;
    const struct pool *pool = &coordinator->pool;
    struct coordinator_status status = {
        .algo = coordinator->settings.algo,
        .folder = coordinator->settings.folder,
        .rules = pool->rules,
        .terms = coordinator->settings.terms,
        .id = load_be32(&pool->prefixes.own[NONCE_TAG_SIZE - 4]),
        .books_trouble = timeline_trouble(modules->timeline),
        .mined = failover_mined(modules->failover),
        .mining_job = pool->mining ? pool->mining->job.id : 0,
        .usual_chain = failover_usual_chain(modules->failover),
        .posted_jobs = pool->posted_count + coordinator->scheduler.job_count,
        .open_alerts = alerts_open_count(modules->alerts),
        .notices = alerts_unposted_count(modules->alerts),
        .started = coordinator->started,
    };
    const struct upstream *leading =
        status.mined ? status.mined : *failover_upstreams(modules->failover);
    COPY_TEXT(status.chain, leading ? leading->job.chain : "");
    const char *disk_trouble = writer_trouble(writer_of(coordinator));
    error_set(&status.disk_trouble, "%s", disk_trouble ? disk_trouble : "");
    return status;
}
