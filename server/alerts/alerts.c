// The coordinator's watch over the farm: it looks now and then, and raises and ends alerts.
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "server/alerts/checks.h"
#include "server/coordinator/private.h"

// In terms of how long a trouble must last: the looks within that, and the window for speed.
enum { LOOKS = 3, WINDOWS = 20 };

enum { LOOK_SECONDS_MAX = 10, REST_PER_LOOK = 20 };

// Those that are found in the database.
enum {
    STORED_KINDS = 1 << ALERT_WORKER_SILENT | 1 << ALERT_WORKER_SLOW | 1 << ALERT_WORKER_HOT |
                   1 << ALERT_WORKER_FAULTY | 1 << ALERT_BLOCK_HELD | 1 << ALERT_REWARD_UNKNOWN |
                   1 << ALERT_BACKUP_OLD
};

struct look {
    struct reading reading;
    struct coordinator *coordinator;
    struct checkup checkup;
    double seconds; // That it took.
};

// Ids follow the clock, so that not even a restore gives one twice.
static int64_t next_id(struct watch *watch) {
    return watch->last_id = MAX(watch->last_id + 1, clock_now());
}

static void announce(void *context, struct alert *alert) {
    struct coordinator *coordinator = context;
    struct watch *watch = &coordinator->watch;
    const struct alert_settings *settings = &coordinator->settings.alerts;
    if (!alert->id) {
        watch->last_id = MAX(watch->last_id, alert->began);
        alert->id = next_id(watch);
    }
    store_alert(coordinator->writer, alert);
    if (*settings->webhook.url && !(settings->skipped >> alert->kind & 1))
        outbox_add(&watch->outbox, &(struct notice){next_id(watch), *alert});
    if (alert_is_trouble(alert))
        log_line(alert->ended ? LOG_INFO : LOG_WARNING, "%s", alert_line(alert).text);
}

static void note_upstreams(struct coordinator *coordinator, int64_t now) {
    for (struct upstream **next = coordinator->upstreams; *next; next++) {
        const struct upstream *upstream = *next;
        const char *name = upstream_name(upstream);
        struct alert sick =
            alert_of(ALERT_UPSTREAM_SICK, name, "upstream %s is sick (%s): %s", name,
                     upstream_state_names[upstream->state], upstream->cause.message);
        struct alert warning =
            alert_of(ALERT_UPSTREAM_WARNING, name, "upstream %s has a warning: %s", name,
                     upstream->warning.message);
        if (upstream->state != UPSTREAM_READY) {
            debounce_note(&coordinator->watch.debounce, &sick, now);
            *warning.message = '\0';
        }
        if (*upstream->warning.message)
            debounce_note(&coordinator->watch.debounce, &warning, now);
    }
}

// What a worker found while it was cut off has gone stale, and one that factors makes no hashes.
static bool was_interrupted(struct coordinator *coordinator, const struct checkup *checkup,
                            const char *name) {
    const struct known_worker *known = registry_find(&coordinator->pool.registry, name);
    return known && (checkup->now - known->interrupted < checkup->window * MICROSECONDS ||
                     factoring_is_owed_by(coordinator, known));
}

static void take_findings(struct coordinator *coordinator, struct checkup *checkup, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct alert *alert = &checkup->findings[i];
        if (alert->kind == ALERT_WORKER_SLOW &&
            was_interrupted(coordinator, checkup, alert->subject))
            *alert->message = '\0';
        if (alert_is_trouble(alert)) {
            debounce_note(&coordinator->watch.debounce, alert, checkup->now);
        } else if (!writer_trouble(coordinator->writer)) { // Or it may have been raised already.
            alert->ended = alert->began;
            announce(coordinator, alert);
        }
    }
}

static void run_look(struct reading *reading, struct db *db) {
    struct look *look = CONTAINER_OF(reading, struct look, reading);
    double began = clock_steady();
    look->checkup.now = clock_now();
    checkup_run(&look->checkup, db);
    look->seconds = clock_steady() - began;
}

static void conclude(struct coordinator *coordinator, struct checkup *checkup,
                     const struct error *error) {
    struct watch *watch = &coordinator->watch;
    if (error && !watch->failing)
        log_error("there will be no alerts of workers or blocks for now: %s", error->message);
    watch->failing = error;
    bool whole = !error && !*checkup->status.trouble.message;
    take_findings(coordinator, checkup, whole ? checkup->count : checkup->of_disk);
    note_upstreams(coordinator, checkup->now);
    debounce_review(&watch->debounce, whole ? ~0U : ~(unsigned)STORED_KINDS,
                    llround(coordinator->settings.alerts.seconds * MICROSECONDS), checkup->now);
}

static void finish_look(struct reading *reading, const struct error *error) {
    struct look *look = CONTAINER_OF(reading, struct look, reading);
    struct watch *watch = &look->coordinator->watch;
    if (look->checkup.now && !watch->dismissed) // It has no time if it was never run.
        conclude(look->coordinator, &look->checkup, error);
    double rest = fmin(look->coordinator->settings.alerts.seconds / LOOKS, LOOK_SECONDS_MAX);
    watch->look_due =
        clock_steady() + fmax(watch->look_due > 0 ? rest : 0, REST_PER_LOOK * look->seconds);
    watch->looking = false;
    free(look->checkup.findings);
    free(look);
}

static void begin_look(struct coordinator *coordinator) {
    const struct alert_settings *settings = &coordinator->settings.alerts;
    double window = WINDOWS * settings->seconds;
    struct look *look = allocate(sizeof *look);
    *look = (struct look){
        {run_look, finish_look},
        coordinator,
        {coordinator_status(coordinator), settings->hot_celsius, settings->slow_percent,
         settings->low_gigabytes, settings->backup_hours, llround(window),
         .calm = clock_steady() - coordinator->watch.calm_since >= window},
    };
    coordinator->watch.looking = true;
    coordinator->watch.look_due = INFINITY;
    coordinator_read_history(coordinator, &look->reading);
}

void watch_tick(struct coordinator *coordinator) {
    struct watch *watch = &coordinator->watch;
    // Shares go stale while the pool is away, and posted jobs have slower kernels.
    if (writer_trouble(coordinator->writer) || coordinator->pool.posted_count > 0)
        watch->calm_since = clock_steady();
    if (!watch->looking && !watch->dismissed && clock_steady() >= watch->look_due)
        begin_look(coordinator);
    outbox_tick(&watch->outbox);
}

static void restore_alert(void *debounce, const struct alert *alert) {
    debounce_restore(debounce, alert);
}

static void restore_notice(void *outbox, const struct notice *notice) {
    outbox_restore(outbox, notice);
}

void watch_open(struct coordinator *coordinator, uv_loop_t *loop, struct db *db) {
    struct watch *watch = &coordinator->watch;
    *watch = (struct watch){
        .outbox = {.loop = loop, .settings = &coordinator->settings.alerts.webhook},
        .last_id = load_last_alert_id(db),
        .calm_since = clock_steady(),
    };
    debounce_init(&watch->debounce, announce, coordinator);
    load_open_alerts(db, restore_alert, &watch->debounce);
    load_notices(db, restore_notice, &watch->outbox);
}

void watch_close(struct coordinator *coordinator) {
    outbox_close(&coordinator->watch.outbox);
    debounce_destroy(&coordinator->watch.debounce);
}

void watch_tell(struct coordinator *coordinator, struct alert *alert) {
    alert->began = alert->ended = clock_now();
    if (!coordinator->watch.dismissed) // The writer may be closing.
        announce(coordinator, alert);
}

void coordinator_test_alert(struct coordinator *coordinator, struct caller caller) {
    if (!*coordinator->settings.alerts.webhook.url) {
        caller.functions->refused(caller.context, REFUSAL_CONFLICT,
                                  "the server has no --webhook to test");
    } else if (coordinator_admit(coordinator, caller)) {
        struct alert alert = alert_of(ALERT_TEST, "webhook", "this is a test of Adit's alerts");
        watch_tell(coordinator, &alert);
        outbox_hurry(&coordinator->watch.outbox);
        coordinator_answer_saved(coordinator, caller, alert.id);
    }
}
