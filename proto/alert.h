// Alerts, and how a webhook is told of them.
#pragma once

#include "proto/json.h"
#include "proto/names.h"

enum alert_kind {
    // Troubles, which begin and end.
    ALERT_WORKER_SILENT,
    ALERT_WORKER_SLOW,
    ALERT_WORKER_HOT,
    ALERT_WORKER_FAULTY,
    ALERT_UPSTREAM_SICK,
    ALERT_UPSTREAM_WARNING,
    ALERT_DISK_LOW,
    ALERT_DISK_TROUBLE,
    ALERT_BLOCK_HELD,
    ALERT_REWARD_UNKNOWN,
    ALERT_BOOKS_IN_DOUBT,
    ALERT_SUPERSEDED,
    ALERT_BACKUP_OLD,
    // Events, which end as they begin.
    ALERT_BLOCK_FOUND,
    ALERT_BLOCK_ORPHANED,
    ALERT_BLOCK_REFUSED,
    ALERT_TEST,
};

enum { ALERT_TROUBLES = ALERT_BLOCK_FOUND };

extern const char *const alert_kind_names[];

// Names with commas between them, as a bit for each.
MUST_USE bool alert_kinds_parse(const char *text, unsigned *kinds, struct error *error);

struct alert {
    enum alert_kind kind;
    char subject[WORKER_NAME_MAX];
    char message[500]; // A sentence that names the subject.
    int64_t id, began;
    int64_t ended; // 0 while it is open.
};

// One with no id or times yet. Peers' words may go into the message, which is made ASCII.
PRINTF_LIKE(3)
struct alert alert_of(enum alert_kind kind, const char *subject, const char *format, ...);

static inline bool alert_is_trouble(const struct alert *alert) {
    return (int)alert->kind < ALERT_TROUBLES;
}

// Whether it is a matter of record, which cannot come and go, and so need not last to be believed.
static inline bool alert_is_certain(const struct alert *alert) {
    return alert->kind == ALERT_BLOCK_HELD || alert->kind == ALERT_BOOKS_IN_DOUBT ||
           alert->kind == ALERT_SUPERSEDED;
}

// That it has begun, ended or happened, for a person.
struct alert_line {
    char text[516];
};

struct alert_line alert_line(const struct alert *alert);

// An alert as it stood when it began, or when it ended.
struct notice {
    int64_t id;
    struct alert alert;
};

// A webhook's body: the notices for programs, and a "text" for chat rooms.
cJSON *notices_encode(const struct notice *notices, size_t count);
