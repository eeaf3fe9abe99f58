#include "common/clock.h"

#include <stdio.h>
#include <time.h>

int64_t clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * MICROSECONDS + now.tv_nsec / 1000;
}

double clock_steady(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

struct short_text time_text(int64_t time) {
    struct short_text result;
    time_t seconds = time / MICROSECONDS;
    struct tm fields;
    size_t used = strftime(result.text, sizeof result.text, "%FT%T", gmtime_r(&seconds, &fields));
    snprintf(result.text + used, sizeof result.text - used, ".%06dZ", (int)(time % MICROSECONDS));
    return result;
}
