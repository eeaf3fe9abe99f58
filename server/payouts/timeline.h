// Whether this copy of the database is the one that counts, and has all that has happened.
//
// It learns that it is not from a restore, from the sequence file, from a stamp that it cannot have
// given, and from a block that a run unknown to it has mined.
#pragma once

#include "db/timeline.h"
#include "db/writer.h"
#include "server/data_folder/data_folder.h"

struct timeline {
    const struct data_folder *folder;
    const uint8_t *secret;
    struct standing standing;
    struct run *runs; // The last is this one.
    size_t run_count;
    _Atomic int64_t sequence; // That has been committed.

    int64_t sealed_sequence, sealed_generation;
    struct stamp_text sealed;

    int64_t noted; // In the sequence file. For the writer's thread, as is the next.
    bool noting_fails;
};

// Refuses a folder that has lost its database, as a new one would pass for the pool.
MUST_USE bool timeline_check_folder(const struct data_folder *folder, struct error *error);

// Begins a run, inside the start's transaction. Call timeline_note() once that is committed.
void timeline_open(struct timeline *timeline, struct db *db, uint64_t run, int64_t now);
void timeline_close(struct timeline *timeline);

// The writer's commit hook.
void timeline_note(struct db *db, void *timeline);

struct stamp timeline_stamp(const struct timeline *timeline);
const struct stamp_text *timeline_sealed_stamp(struct timeline *timeline);

bool timeline_has_run(const struct timeline *timeline, uint64_t run);

// Each returns whether the standing has fallen. `witness` is who or what has shown the stamp.
bool timeline_see(struct timeline *timeline, struct writer *writer, struct stamp stamp,
                  const char *witness);
bool timeline_doubt(struct timeline *timeline, struct writer *writer, const char *cause);

// One that is later than any that it knows of, and than any that was begun before now.
int64_t timeline_next_generation(const struct timeline *timeline, int64_t now);

// Why the books may not be paid from, or "".
struct error timeline_trouble(const struct timeline *timeline);

#define SUPERSEDED_WORDS                                                                           \
    "this server is superseded: a later copy of its database has taken over, so it leases no "     \
    "work and pays nothing"
