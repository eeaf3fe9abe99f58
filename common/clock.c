#include "common/clock.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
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

// Reads the time of day and its offset from UTC. Returns the rest of the text, or NULL.
static const char *parse_time_of_day(const char *text, struct tm *fields, int64_t *fraction) {
    text = strchr("Tt ", *text) ? strptime(text + 1, "%T", fields) : NULL;
    if (text && *text == '.')
        for (int64_t place = MICROSECONDS / 10; isdigit((unsigned char)*++text); place /= 10)
            *fraction += (*text - '0') * place;
    if (!text || !*text)
        return NULL;
    // A '+' that was not escaped in a URL arrives as a space.
    char zone[8];
    snprintf(zone, sizeof zone, "%c%s", *text == ' ' ? '+' : toupper(*text), text + 1);
    const char *end = strptime(zone, "%z", fields);
    return end ? text + (end - zone) : NULL;
}

static bool parse_date(const char *text, int64_t *time) {
    struct tm fields = {0};
    int64_t fraction = 0;
    text = strptime(text, "%F", &fields);
    if (text && *text)
        text = parse_time_of_day(text, &fields, &fraction);
    int day = fields.tm_mday;
    long offset = fields.tm_gmtoff;
    *time = (timegm(&fields) - offset) * MICROSECONDS + fraction;
    return text && !*text && fields.tm_mday == day && *time >= 0;
}

bool time_parse(const char *text, int64_t *time, struct error *error) {
    double seconds;
    if (real_parse(text, 0, 1e11, &seconds, error)) {
        *time = llround(seconds * 1e6);
        return seconds == 0 || seconds >= 1e8 ||
               fail(error, "could be a date or Unix seconds: write a date as 2026-12-01");
    }
    return parse_date(text, time) ||
           fail(error, "must be a time such as 2026-12-01T08:00:00Z, a date, or Unix seconds");
}
