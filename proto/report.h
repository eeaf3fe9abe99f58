// POST /v1/reports: what a worker has done for one algorithm since its process started.
#pragma once

#include "proto/work.h"

enum idle_cause { IDLE_WAITING, IDLE_SERVER_AWAY, IDLE_PAUSED, IDLE_CAUSES };

extern const char *const idle_cause_names[IDLE_CAUSES];

// Where the time went. What is neither busy nor idle was spent between launches.
struct duty {
    double elapsed, busy, idle[IDLE_CAUSES];
};

struct report {
    char worker[WORKER_NAME_MAX];
    char run[64];    // Names the process's start. The counters only rise under one run.
    char device[96]; // May be empty.
    const struct algo *algo;
    uint64_t hashes;
    struct duty seconds;
    double celsius, watts; // Readings at the time of the report, or NAN.
};

cJSON *report_encode(const struct report *report);
MUST_USE bool report_decode(const cJSON *json, struct report *report, struct error *error);
