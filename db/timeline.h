// The database's own place in time: its generation, its sequence and the runs that made it.
// These run on the writable connection, inside a transaction.
#pragma once

#include "db/db.h"
#include "db/records.h"

// `restored` is whether it has come from a backup since the last start.
struct standing standing_load(struct db *db, bool *restored);

// Begins this generation, with no doubt.
void standing_renew(struct db *db, int64_t generation);

// Ends the doubt. The generation stays, so that no confirmation supersedes another copy.
void standing_confirm(struct db *db, int64_t now);

// Notes a cause for doubt, which may be empty, and a generation that has been seen, which may be 0.
// An earlier cause stands.
void standing_lower(struct db *db, const char *doubt, int64_t seen);

// Tells the next start that the database has come from a backup.
void standing_note_restore(struct db *db);

int64_t sequence_load(struct db *db);

struct run {
    uint64_t id;
    int64_t first_sequence;
};

void run_begin(struct db *db, uint64_t id, int64_t time);

// Oldest first, for the caller to free.
struct run *runs_load(struct db *db, size_t *count);

// Of the database as it is now.
struct stamp_text stamp_load(struct db *db);
