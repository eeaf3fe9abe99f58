#include "server/stats/stats.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"

bool survey_is_online(const struct survey *survey, const struct worker_row *worker) {
    return survey->now - worker->last_seen < ONLINE_SECONDS * MICROSECONDS;
}

bool survey_is_retired(const struct survey *survey, const struct worker_row *worker) {
    return !survey_is_online(survey, worker) &&
           strcmp(worker->control, control_names[CONTROL_PAUSED]) == 0;
}

// One that names no device may be a Stratum miner, which never reports.
static struct term term_of(const struct survey *survey, const struct worker_row *worker) {
    bool missed = !survey_is_online(survey, worker) && !survey_is_retired(survey, worker);
    return *worker->device
               ? (struct term){worker->first_seen, missed ? survey->now : worker->last_seen}
               : (struct term){0};
}

struct survey survey_open(struct db *db, const struct filter *filter, int64_t now) {
    struct survey survey = {history_open(db, filter->algo), query_first_seen(db), now};
    size_t capacity = 0, term_capacity = 0;
    struct worker_row worker;
    for (sqlite3_stmt *rows = query_workers(db, filter); query_workers_next(db, rows, &worker);) {
        survey.ids = reserve(survey.ids, &capacity, survey.count + 1, sizeof *survey.ids);
        survey.ids[survey.count++] = worker.id;
        survey.last_id = MAX(survey.last_id, worker.id);
        survey.terms =
            reserve(survey.terms, &term_capacity, (size_t)survey.last_id + 1, sizeof *survey.terms);
        survey.terms[worker.id] = term_of(&survey, &worker);
        survey.online += survey_is_online(&survey, &worker);
    }
    survey.tallies = allocate((size_t)(survey.last_id + 1) * sizeof *survey.tallies);
    return survey;
}

void survey_close(struct survey *survey) {
    free(survey->ids);
    free(survey->terms);
    free(survey->tallies);
}

// The first whole second from this time on. Where only coarser roll-ups are kept, the time moves
// back to the start of one.
static int64_t snap(const struct survey *survey, int64_t *time) {
    int64_t resolution = history_resolution(&survey->history, *time / MICROSECONDS);
    if (resolution > 1)
        *time -= *time % (resolution * MICROSECONDS);
    return howmany(*time, MICROSECONDS);
}

// Sets the period, and gives the seconds that the roll-ups are to be read between.
static void set_period(struct survey *survey, int64_t from, int64_t to, int64_t seconds[2]) {
    seconds[0] = snap(survey, &from);
    // Nothing is stored of the future, so a period that ends now may as well end with the day.
    int64_t day = history_spans[SPANS - 1];
    seconds[1] = to < survey->now ? snap(survey, &to) : (to / MICROSECONDS / day + 1) * day;
    survey->from = from;
    survey->to = to;
}

// An end that lies within a second is made exact from the shares themselves.
static void mend_edges(const struct survey *survey, int64_t worker, struct tally *tally) {
    if (survey->from % MICROSECONDS)
        history_tally_edge(&survey->history, survey->from, worker, 1, tally);
    if (survey->to % MICROSECONDS && survey->to < survey->now)
        history_tally_edge(&survey->history, survey->to, worker, -1, tally);
}

// A new pool has its true rate from the start.
static void add_tally(const struct survey *survey, const struct tally *tally,
                      struct estimate *estimate) {
    estimate_add(estimate, tally, MAX(survey->from, survey->opened), survey->to);
}

// The part of the period in which the worker was expected to report.
static struct term expected(const struct survey *survey, int64_t worker) {
    int64_t from = MAX(survey->terms[worker].from, survey->from);
    return (struct term){from, MAX(MIN(survey->terms[worker].to, survey->to), from)};
}

void survey_workers(struct survey *survey, int64_t from, int64_t to) {
    int64_t seconds[2];
    set_period(survey, from, to, seconds);
    for (size_t i = 0; i < survey->count; i++)
        survey->tallies[survey->ids[i]] = (struct tally){0};
    history_tally_workers(&survey->history, seconds[0], seconds[1], survey->ids, survey->count,
                          survey->tallies, survey->last_id);
    for (size_t i = 0; i < survey->count; i++)
        mend_edges(survey, survey->ids[i], &survey->tallies[survey->ids[i]]);
}

void survey_window(struct survey *survey, int64_t seconds) {
    survey_workers(survey, survey->now - seconds * MICROSECONDS, survey->now);
}

struct estimate survey_estimate(const struct survey *survey, const int64_t *ids, size_t count) {
    struct estimate estimate = {0};
    for (size_t i = 0; i < count; i++) {
        struct term term = expected(survey, ids[i]);
        add_tally(survey, &survey->tallies[ids[i]], &estimate);
        estimate_expect(&estimate, &survey->tallies[ids[i]], term.from, term.to);
    }
    return estimate;
}

struct estimate survey_estimate_merged(struct survey *survey, int64_t from, int64_t to,
                                       int64_t account) {
    int64_t seconds[2];
    set_period(survey, from, to, seconds);
    struct tally tally = history_tally_merged(&survey->history, seconds[0], seconds[1], account);
    double expected_seconds = 0;
    for (size_t i = 0; i < survey->count; i++) {
        struct term term = expected(survey, survey->ids[i]);
        expected_seconds += (double)(term.to - term.from) / MICROSECONDS;
        mend_edges(survey, survey->ids[i], &tally);
    }
    struct estimate estimate = {0};
    add_tally(survey, &tally, &estimate);
    estimate_expect_merged(&estimate, expected_seconds, survey->count);
    return estimate;
}
