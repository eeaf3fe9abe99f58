// What a device is doing now, for the supervisor to show. It lies in the pulse's page.
#pragma once

#include <stdatomic.h>

#include "worker/device/sensors.h"
#include "worker/state/counters.h"

#define GAUGE_SECONDS 2 // Between updates, which gives a steady speed.

// Besides the causes of idleness.
enum { DOING_START = IDLE_CAUSES, DOING_TUNE, DOING_WORK, DOING_FACTOR, DOING_NOTHING };

struct gauge {
    atomic_bool cut_off; // From its server, though it may be mining on.
    atomic_int doing;    // For most of the last moments.
    _Atomic double speed, duty_cycle, celsius, watts;
    _Atomic double curves_per_second, batch_done;
    _Atomic uint64_t accepted, refused;
};

// The totals at the last update. Zero it at first.
struct gauge_mark {
    struct page totals[ALGO_MAX]; // Over all servers.
    struct factoring factoring;
    double time;
};

// Does nothing until one is due. The figures are of the algorithm that has had most of the time.
void gauge_update(struct gauge *gauge, struct gauge_mark *mark, const struct books *books,
                  struct readings readings, double now);
