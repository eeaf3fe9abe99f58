// Times are microseconds since 1970, and are written in RFC 3339.
#pragma once

#include <stdint.h>

#include "common/text.h"

#define MICROSECONDS INT64_C(1000000) // In a second.

int64_t clock_now(void);

// Seconds on a clock that never steps, for deadlines and durations.
double clock_steady(void);

// "2026-12-25T11:12:57.123456Z"
struct short_text time_text(int64_t time);

// Takes RFC 3339 with any offset, a date alone (in UTC), or Unix seconds.
MUST_USE bool time_parse(const char *text, int64_t *time, struct error *error);
