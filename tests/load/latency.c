#include "tests/load/latency.h"

#include <math.h>

#define SHORTEST 1e-6
#define STEP 1.01

void latency_add(struct latency *latency, double seconds) {
    double bucket = ceil(log(fmax(seconds / SHORTEST, 1)) / log(STEP));
    latency->buckets[(int)fmin(bucket, LATENCY_BUCKETS - 1)]++;
    latency->count++;
}

double latency_quantile(const struct latency *latency, double fraction) {
    uint64_t seen = 0;
    for (int i = 0; i < LATENCY_BUCKETS; i++) {
        seen += latency->buckets[i];
        if (seen > 0 && (double)seen >= fraction * (double)latency->count)
            return SHORTEST * pow(STEP, i);
    }
    return 0;
}
