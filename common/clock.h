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

// Takes RFC 3339 with any offset, a date, "today" or "yesterday" (in UTC), Unix seconds, "now", or
// how long before `now` it was: "15m", "-15m", "now-15m" or "15 minutes ago".
MUST_USE bool time_parse(const char *text, int64_t now, int64_t *time, struct error *error);

// Takes whole seconds from 1 to `most`: a number, or numbers with units such as "1h30m".
MUST_USE bool period_parse(const char *text, uint64_t most, uint64_t *seconds, struct error *error);
