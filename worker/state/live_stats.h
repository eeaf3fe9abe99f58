// What a device is doing now, for the supervisor to show. It lies in the pulse's page.
#pragma once

#include <stdatomic.h>

#include "worker/device/sensors.h"
#include "worker/state/counters.h"

#define LIVE_STATS_SECONDS 2 // Between updates, which gives a steady speed.

// Besides the causes of idleness.
enum {
    ACTIVITY_STARTING = IDLE_CAUSES,
    ACTIVITY_TUNING,
    ACTIVITY_MINING,
    ACTIVITY_FACTORING,
    ACTIVITY_NONE
};

struct live_stats {
    atomic_bool server_away; // From its server, though it may be mining on.
    atomic_int activity;     // For most of the last moments.
    _Atomic double speed, duty_cycle, celsius, watts;
    _Atomic double curves_per_second, batch_done;
    _Atomic uint64_t accepted, refused;
};

// The totals at the last update. Zero it at first.
struct live_stats_baseline {
    struct algo_counters totals[ALGO_MAX]; // Over all servers.
    struct ecm_counters ecm;
    double time;
};

// Does nothing until one is due. The figures are of the algorithm that has had most of the time.
void live_stats_update(struct live_stats *stats, struct live_stats_baseline *baseline,
                       const struct worker_counters *counters, struct sensor_readings readings,
                       double now);
