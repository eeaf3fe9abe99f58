// The workers that a query is about, and what they did in a period. Every rate comes through here.
#pragma once

#include "db/history.h"
#include "db/query.h"
#include "server/stats/estimate.h"

struct term {
    int64_t from, to;
};

struct survey {
    struct history history;
    int64_t opened; // When the pool saw its first worker.
    int64_t now;
    int64_t *ids, last_id;
    size_t count, online;
    struct tally *tallies; // By id.
    struct term *terms;    // By id: when each was expected to report.
    int64_t from, to;      // The period that the rates are over.
};

struct survey survey_open(struct db *db, const struct filter *filter, int64_t now);
void survey_close(struct survey *survey);

// Each tallies the workers afresh: for a period, or for the last so many seconds.
void survey_workers(struct survey *survey, int64_t from, int64_t to);
void survey_window(struct survey *survey, int64_t seconds);

// Of some of the workers, as they were last tallied.
struct estimate survey_estimate(const struct survey *survey, const int64_t *ids, size_t count);

// Of an account, or with 0 of the pool, from its merged roll-ups.
struct estimate survey_estimate_merged(struct survey *survey, int64_t from, int64_t to,
                                       int64_t account);

bool survey_is_online(const struct survey *survey, const struct worker_row *worker);

// It was paused and then switched off, so nobody expects it.
bool survey_is_retired(const struct survey *survey, const struct worker_row *worker);
