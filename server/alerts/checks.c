#include "server/alerts/checks.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "db/pool/alerts.h"
#include "server/stats/stats.h"

enum { HOUR = 3600, USUAL_HOURS = 24, QUERY_SECONDS = 10 };

// An upstream that has a cause for a warning meets it within this time of being ready.
enum { FIRST_WARNING_SECONDS = 60 };

#define KIND(name) (1U << ALERT_##name)

// A large farm's workers are checked a million times a day, and bad luck must not wake anybody.
#define SHORTFALL_DEVIATIONS 5.0

static void add(struct check_run *run, struct alert alert) {
    run->findings = reserve(run->findings, &run->capacity, run->count + 1, sizeof alert);
    run->findings[run->count++] = alert;
}

// The format continues a sentence that begins with the worker's name.
PRINTF_LIKE(4)
static void add_of_worker(struct check_run *run, enum alert_kind kind,
                          const struct worker_row *worker, const char *format, ...) {
    char rest[sizeof run->findings->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rest, sizeof rest, format, arguments);
    va_end(arguments);
    struct alert alert = alert_of(kind, worker->name, "%s %s",
                                  alert_worker_name(worker->account, worker->name).text, rest);
    COPY_TEXT(alert.account, worker->account);
    alert.workers = 1;
    add(run, alert);
}

// This run cannot tell, so the alert neither begins nor ends.
static void add_undecided(struct check_run *run, enum alert_kind kind, const char *subject,
                          const char *account) {
    struct alert alert = {kind};
    COPY_TEXT(alert.subject, subject);
    COPY_TEXT(alert.account, account);
    add(run, alert);
}

// The time that a worker could have spent hashing: all but the idleness that was not its fault.
static double own_seconds(const struct tally *tally) {
    const double *idle = tally->seconds.idle;
    return tally->seconds.elapsed - idle[IDLE_WAITING] - idle[IDLE_SERVER_AWAY] -
           idle[IDLE_PAUSED] - idle[IDLE_TOO_HOT] - idle[IDLE_TUNING];
}

static void check_speed(struct check_run *run, const struct worker_row *worker,
                        const struct stats *recent, const struct stats *before) {
    const struct tally *now = &recent->tallies[worker->id], *usual = &before->tallies[worker->id];
    struct estimate estimate = stats_estimate(recent, &worker->id, 1);
    double enough = (double)run->speed_seconds / 2;
    bool known = own_seconds(now) >= enough, usual_is_known = own_seconds(usual) >= enough;
    double speed = known ? now->hashes / own_seconds(now) : 0;
    double usual_speed = usual_is_known ? usual->hashes / own_seconds(usual) : 0;
    if (!run->undisturbed || !known)
        add_undecided(run, ALERT_WORKER_SLOW, worker->name, worker->account);
    else if (speed < usual_speed * (1 - run->limits.slow_percent / 100))
        add_of_worker(run, ALERT_WORKER_SLOW, worker, "is slow: it makes %s, and usually %s",
                      hashrate_text(speed).text, hashrate_text(usual_speed).text);
    else if (estimate_falls_short(&estimate, &run->rules, SHORTFALL_DEVIATIONS))
        add_of_worker(run, ALERT_WORKER_SLOW, worker,
                      "is slow: it reports %s, and its shares prove %s",
                      hashrate_text(estimate.reported).text, hashrate_text(estimate.proven).text);
}

static void check_heat(struct check_run *run, const struct worker_row *worker,
                       const struct tally *recent) {
    if (worker->celsius >= run->limits.hot_celsius)
        add_of_worker(run, ALERT_WORKER_HOT, worker, "is hot: it is at %.0f C", worker->celsius);
    else if (recent->seconds.idle[IDLE_TOO_HOT] > 0)
        add_of_worker(run, ALERT_WORKER_HOT, worker, "is hot: it has had to rest");
    else if (worker->throttles >> THROTTLE_THERMAL & 1)
        add_of_worker(run, ALERT_WORKER_HOT, worker, "is hot: it holds its clocks down");
}

static bool check_fault(struct check_run *run, const struct worker_row *worker) {
    bool stopped = strcmp(worker->control, control_names[CONTROL_STOPPED]) == 0;
    if (stopped || *worker->fault)
        add_of_worker(run, ALERT_WORKER_FAULTY, worker, "is faulty: %s",
                      stopped ? "it is stopped for invalid claims or a wrong residue"
                              : worker->fault);
    return stopped || *worker->fault;
}

static enum presence check_worker(struct check_run *run, const struct worker_row *worker,
                                  const struct stats *recent, const struct stats *before) {
    if (stats_is_retired(recent, worker)) {
        // An ephemeral worker may seem to have left only because the server was down.
        if (run->awaits_workers && worker->ephemeral) {
            add_undecided(run, ALERT_WORKER_FAULTY, worker->name, worker->account);
            add_undecided(run, ALERT_WORKER_HOT, worker->name, worker->account);
            add_undecided(run, ALERT_WORKER_SLOW, worker->name, worker->account);
        }
        return PRESENCE_EXCUSED;
    }
    bool faulty = check_fault(run, worker), online = stats_is_online(recent, worker);
    if (online && !faulty) {
        check_heat(run, worker, &recent->tallies[worker->id]);
        check_speed(run, worker, recent, before);
    } else {
        add_undecided(run, ALERT_WORKER_HOT, worker->name, worker->account);
        add_undecided(run, ALERT_WORKER_SLOW, worker->name, worker->account);
    }
    if (faulty || worker->ephemeral)
        return PRESENCE_EXCUSED;
    return online ? PRESENCE_HEARD : PRESENCE_SILENT;
}

// Another program does not say what it mines with, and is taken to have a GPU.
static bool is_mining_gpu(const struct worker_row *worker, const struct stats *recent) {
    const struct tally *tally = &recent->tallies[worker->id];
    const char *device = strchr(worker->name, '/');
    return !(device && strcmp(device, "/cpu") == 0) && stats_is_online(recent, worker) &&
           strcmp(worker->control, control_names[CONTROL_RUNNING]) == 0 && !worker->has_batch &&
           (tally->hashes > 0 || tally->shares > 0);
}

// Posted jobs get the workers first, so while one runs the hashes may not be the devnet's.
static void check_devnet(struct check_run *run, size_t gpus) {
    if (run->devnet_by_default && (run->has_posted_jobs || (gpus == 0 && run->awaits_workers)))
        add_undecided(run, ALERT_DEVNET_MINED, "devnet", "");
    else if (run->devnet_by_default && gpus > 0)
        add(run, alert_of(ALERT_DEVNET_MINED, "devnet",
                          "%zu %s the devnet, whose blocks are worthless: add your node to the "
                          "settings, or set `upstream = devnet` if you mean to practise",
                          gpus, gpus == 1 ? "GPU mines" : "GPUs mine"));
}

static void judge_workers(struct check_run *run, struct db *db, bool with_rates) {
    run->live.count = 0;
    struct filter filter = {.algo = run->algo, .from = run->now};
    struct stats recent = stats_open(db, &filter, run->now);
    struct stats before = stats_open(db, &filter, run->now);
    // Whole seconds and hours are the quickest to read.
    int64_t split = run->now / MICROSECONDS - run->speed_seconds, hour = split / HOUR - USUAL_HOURS;
    if (with_rates) {
        stats_tally(&recent, split * MICROSECONDS, run->now);
        stats_tally(&before, hour * HOUR * MICROSECONDS, split * MICROSECONDS);
    }
    struct worker_row worker;
    size_t gpus = 0;
    for (sqlite3_stmt *rows = query_workers(db, &(struct filter){0}, run->now);
         query_workers_next(db, rows, &worker);) {
        struct live_worker entry = {.id = worker.id,
                                    .last_seen = worker.last_seen,
                                    .presence = check_worker(run, &worker, &recent, &before)};
        COPY_TEXT(entry.account, worker.account);
        COPY_TEXT(entry.name, worker.name);
        live_workers_add(&run->live, &entry);
        gpus += is_mining_gpu(&worker, &recent);
    }
    live_workers_sort(&run->live);
    check_devnet(run, gpus);
    stats_close(&recent);
    stats_close(&before);
}

static void check_workers_with_rates(struct check_run *run, struct db *db) {
    judge_workers(run, db, true);
}

static void check_workers_without_rates(struct check_run *run, struct db *db) {
    judge_workers(run, db, false);
}

static void take_block(void *context, const struct block_news *news) {
    struct check_run *run = context;
    struct short_text id = decimal_text((uint64_t)news->id);
    struct block_name name =
        block_name(news->upstream, news->id, (uint64_t)news->height, news->worthless);
    struct alert_name finder =
        alert_worker_name(news->account, *news->worker ? news->worker : "the pool");
    struct alert found =
        alert_of(ALERT_BLOCK_FOUND, id.text, "%s found %s", finder.text, name.text);
    struct alert orphaned = alert_of(ALERT_BLOCK_ORPHANED, id.text, "%s is orphaned", name.text);
    found.began = news->time ? MIN(news->time, run->now) : run->now;
    orphaned.began = run->now;
    if (news->found)
        add(run, found);
    if (news->orphaned)
        add(run, orphaned);
}

static void take_waiting_block(void *context, const struct waiting_block *block) {
    struct short_text id = decimal_text((uint64_t)block->id);
    struct block_name name = block_name(block->upstream, block->id, (uint64_t)block->height, false);
    if (block->held)
        add(context, alert_of(ALERT_BLOCK_HELD, id.text,
                              "%s is held: it was found on the chain and not in these books, so it "
                              "may have been paid. Check, and run `adit blocks release %s`",
                              name.text, id.text));
    if (*block->unread)
        add(context,
            alert_of(ALERT_REWARD_UNKNOWN, id.text,
                     "the reward of %s cannot be read: %s. `adit blocks correct %s` sets it",
                     name.text, block->unread, id.text));
}

static void check_block_news(struct check_run *run, struct db *db) {
    query_block_news(db, take_block, run);
}

static void check_waiting_blocks(struct check_run *run, struct db *db) {
    query_waiting_blocks(db, take_waiting_block, run);
}

static void check_backup(struct check_run *run, struct db *db) {
    struct backup_times times = query_backup_times(db);
    int64_t since = times.last ? times.last : times.first_needed;
    double hours = (double)(run->now - since) / MICROSECONDS / HOUR;
    if (!since || run->limits.backup_hours == 0 || hours < run->limits.backup_hours)
        return;
    add(run, times.last
                 ? alert_of(ALERT_BACKUP_OLD, "backup", "the last backup is %.0f hours old", hours)
                 : alert_of(ALERT_BACKUP_OLD, "backup",
                            "the pool has had no backup: run `adit backup`"));
}

static void check_books(struct check_run *run) {
    if (*run->books_trouble.message)
        add(run, alert_of(run->superseded ? ALERT_SUPERSEDED : ALERT_BOOKS_IN_DOUBT, "ledger", "%s",
                          run->books_trouble.message));
}

static void check_disk(struct check_run *run) {
    double gigabytes = data_folder_free_bytes(run->folder) / 1e9;
    if (*run->disk_trouble.message)
        add(run, alert_of(ALERT_DISK_TROUBLE, "disk",
                          "the disk is in trouble, and claims are refused: %s",
                          run->disk_trouble.message));
    if (gigabytes < run->limits.low_gigabytes)
        add(run, alert_of(ALERT_DISK_LOW, "disk",
                          "the disk is low: the data folder has %.1f GB free", gigabytes));
}

static void add_failure(struct check_run *run, const char *task, const struct error *cause) {
    add(run, alert_of(ALERT_TASK_FAILING, task, "%s is failing, though mining goes on: %s", task,
                      cause->message));
}

static void check_tasks(struct check_run *run) {
    for (int task = 0; task < TASKS; task++) {
        if (*run->tasks[task].trouble.message)
            add_failure(run, task_names[task], &run->tasks[task].trouble);
        else if (!run->tasks[task].works)
            add_undecided(run, ALERT_TASK_FAILING, task_names[task], "");
    }
}

// Runs a check, and ends its transaction. If the check fails, that replaces its findings.
static bool attempt(struct check_run *run, struct db *db, const char *name,
                    void (*check)(struct check_run *run, struct db *db), unsigned kinds) {
    size_t count = run->count;
    check(run, db);
    struct error error;
    bool succeeded = db_commit(db, &error);
    db_begin(db, QUERY_SECONDS);
    if (succeeded) {
        run->checked |= kinds;
    } else {
        run->count = count;
        add_failure(run, name, &error);
    }
    return succeeded;
}

static void check_workers(struct check_run *run, struct db *db) {
    static const char with_rates[] = "checking rates";
    unsigned by_presence = KIND(WORKER_SILENT) | KIND(WORKER_FAULTY) | KIND(WORKER_HOT);
    unsigned by_rate = KIND(WORKER_SLOW) | KIND(DEVNET_MINED);
    if (*run->tasks[TASK_ROLL_UPS].trouble.message)
        add_undecided(run, ALERT_TASK_FAILING, with_rates, "");
    else if (attempt(run, db, with_rates, check_workers_with_rates, by_presence | by_rate))
        return;
    attempt(run, db, "checking workers", check_workers_without_rates, by_presence);
}

void checks_run(struct check_run *run, struct db *db) {
    check_disk(run);
    check_books(run);
    run->checked = KIND(DISK_LOW) | KIND(DISK_TROUBLE) | KIND(BOOKS_IN_DOUBT) | KIND(SUPERSEDED);
    // A failing database has no new data, and a superseded one has no true data.
    if (run->superseded && !*run->disk_trouble.message) // Its other alerts end.
        run->checked = ~KIND(WORKER_SILENT);
    if (*run->disk_trouble.message || run->superseded)
        return;
    run->checked |= KIND(TASK_FAILING);
    check_tasks(run);
    check_workers(run, db);
    attempt(run, db, "announcing blocks", check_block_news, 0);
    attempt(run, db, "checking blocks", check_waiting_blocks,
            KIND(BLOCK_HELD) | KIND(REWARD_UNKNOWN));
    attempt(run, db, "checking backups", check_backup, KIND(BACKUP_OLD));
}

// An upstream begins with no warning, whatever it had before a restart or a reload.
static bool may_yet_warn(const struct upstream *upstream, int64_t now) {
    return !upstream->has_warned && (upstream->state != UPSTREAM_READY ||
                                     now - upstream->since < FIRST_WARNING_SECONDS * MICROSECONDS);
}

void checks_run_upstreams(struct check_run *run, const struct failover *failover) {
    run->checked |= KIND(UPSTREAM_SICK) | KIND(UPSTREAM_WARNING);
    for (const struct upstream *const *next = failover_upstreams(failover); *next; next++) {
        const struct upstream *upstream = *next;
        const char *name = upstream_name(upstream), *warning = upstream->warning.message;
        bool ready = upstream->state == UPSTREAM_READY;
        if (!ready)
            add(run, alert_of(ALERT_UPSTREAM_SICK, name, "upstream %s is sick (%s): %s", name,
                              upstream_state_names[upstream->state], upstream->cause.message));
        if (*warning && ready)
            add(run, alert_of(ALERT_UPSTREAM_WARNING, name, "upstream %s has a warning: %s", name,
                              warning));
        else if (*warning || may_yet_warn(upstream, run->now))
            add_undecided(run, ALERT_UPSTREAM_WARNING, name, "");
    }
}
