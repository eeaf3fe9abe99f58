// The roll-ups: what each worker did in each second, minute, hour and day. Rates are read from
// them, so a query's cost follows its number of steps and not the number of shares.
//
// Times here are whole seconds since 1970.
#pragma once

#include "db/db.h"
#include "db/records.h"

enum { SPANS = 4 };

extern const int64_t history_spans[SPANS]; // Finest first.

// How many shares and samples are not yet in the roll-ups.
int64_t history_backlog(struct db *db);

// A write that adds them, and the arrivals. It has no payload.
void history_roll_up(struct db *db, void *payload);

struct history {
    struct db *db;
    const struct algo *algo; // Whose shares and hashes are counted. Time is counted for all.
    int64_t since[SPANS];    // Each span's roll-ups are whole from then on.
};

struct history history_open(struct db *db, const struct algo *algo);

// The finest span that is kept of this time. A period's ends must be multiples of theirs.
int64_t history_resolution(const struct history *history, int64_t time);

// Adds what these workers did from `from` until `to` to their tallies, which are indexed by id, up
// to `last_id`. It may add to the other tallies too.
void history_tally_workers(const struct history *history, int64_t from, int64_t to,
                           const int64_t *ids, size_t count, struct tally *tallies,
                           int64_t last_id);

// The same for all of an account's workers together, or with 0 the pool's.
struct tally history_tally_merged(const struct history *history, int64_t from, int64_t to,
                                  int64_t account);

// Adds to a tally, or with a sign of -1 takes from it, a worker's shares from a time in
// microseconds until the next whole second.
void history_tally_edge(const struct history *history, int64_t time, int64_t worker, int sign,
                        struct tally *tally);
