// A histogram of durations, from a microsecond to hours, in steps of 1%.
#pragma once

#include <stdint.h>

enum { LATENCY_BUCKETS = 2400 };

struct latency {
    uint64_t buckets[LATENCY_BUCKETS], count;
};

void latency_add(struct latency *latency, double seconds);

// The seconds within which this fraction of them lie, or 0 if there are none.
double latency_quantile(const struct latency *latency, double fraction);
