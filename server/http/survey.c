#include "server/http/survey.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"

enum { ONLINE_SECONDS = 45 }; // A worker is heard from at least at each long poll.

bool survey_is_online(const struct query *query, const struct worker_row *worker) {
    return query->now - worker->last_seen < ONLINE_SECONDS * MICROSECONDS;
}

struct survey survey_open(struct db *db, const struct query *query) {
    struct survey survey = {history_open(db, query->filter.algo), query_first_seen(db), query->now,
                            query->filter.to};
    size_t capacity = 0;
    struct worker_row worker;
    for (sqlite3_stmt *rows = query_workers(db, &query->filter);
         query_workers_next(db, rows, &worker);) {
        survey.ids = reserve(survey.ids, &capacity, survey.count + 1, sizeof *survey.ids);
        survey.ids[survey.count++] = worker.id;
        survey.last_id = MAX(survey.last_id, worker.id);
        survey.online += survey_is_online(query, &worker);
    }
    survey.tallies = allocate((size_t)(survey.last_id + 1) * sizeof *survey.tallies);
    return survey;
}

void survey_close(struct survey *survey) {
    free(survey->ids);
    free(survey->tallies);
}

// The second at which roll-ups can begin or end for this time. Where only coarser ones are kept,
// the time moves back to it.
static int64_t snap(const struct survey *survey, int64_t *time) {
    int64_t second = *time / MICROSECONDS,
            resolution = history_resolution(&survey->history, second);
    if (resolution > 1)
        *time = (second -= second % resolution) * MICROSECONDS;
    return second;
}

// Sets the period, and gives its ends in seconds. A new pool has its true rate from the start.
static void set_period(struct survey *survey, int64_t from, int64_t to, int64_t seconds[2]) {
    seconds[0] = snap(survey, &from);
    // Nothing is stored of the future, so a period that ends now may as well end with the day.
    int64_t day = history_spans[SPANS - 1];
    seconds[1] = to < survey->now ? snap(survey, &to) : (to / MICROSECONDS / day + 1) * day;
    if (to == survey->end && to < survey->now && to % MICROSECONDS)
        seconds[1]++; // No later step will have that second.
    survey->from = MAX(from, survey->opened);
    survey->to = to;
}

void survey_workers(struct survey *survey, int64_t from, int64_t to) {
    int64_t seconds[2];
    set_period(survey, from, to, seconds);
    for (size_t i = 0; i < survey->count; i++)
        survey->tallies[survey->ids[i]] = (struct tally){0};
    history_tally_workers(&survey->history, seconds[0], seconds[1], survey->ids, survey->count,
                          survey->tallies, survey->last_id);
}

// Its start is rounded to the nearest second, so that on average it has its true length.
void survey_window(struct survey *survey, int64_t seconds) {
    int64_t from = survey->now - seconds * MICROSECONDS;
    survey_workers(survey, from + MICROSECONDS / 2, survey->now);
    if (survey->from == from + MICROSECONDS / 2)
        survey->from = MAX(from, survey->opened);
}

struct estimate survey_estimate(const struct survey *survey, const int64_t *ids, size_t count) {
    struct estimate estimate = {0};
    for (size_t i = 0; i < count; i++)
        estimate_add(&estimate, &survey->tallies[ids[i]], survey->from, survey->to);
    return estimate;
}

struct estimate survey_estimate_merged(struct survey *survey, int64_t from, int64_t to,
                                       int64_t account) {
    int64_t seconds[2];
    set_period(survey, from, to, seconds);
    struct tally tally = history_tally_merged(&survey->history, seconds[0], seconds[1], account);
    struct estimate estimate = {0};
    estimate_add(&estimate, &tally, survey->from, survey->to);
    return estimate;
}
