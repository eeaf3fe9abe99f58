#include "server/payouts/timeline.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "common/log.h"
#include "common/memory.h"
#include "server/data_folder/sequence_file.h"

int64_t timeline_next_generation(const struct timeline *timeline, int64_t now) {
    return MAX(MAX(timeline->standing.generation, timeline->standing.latest_seen) + 1, now);
}

bool timeline_check_folder(const struct data_folder *folder, struct error *error) {
    struct stat database;
    return (stat(folder->database, &database) == 0 && database.st_size > 0) ||
           !sequence_file_read(folder).exists ||
           fail(error, "%s is gone. Restore a backup, or to begin a new pool, delete %s/sequence",
                folder->database, folder->path);
}

// NULL if the database is the very one that the last run used.
static const char *how_it_came(const struct timeline *timeline, bool restored,
                               struct sequence_note note) {
    if (restored)
        return "the database was restored from a backup";
    if (note.is_copy || (!note.exists && timeline->run_count > 0))
        return "the data folder is a copy, which may be older than the original";
    return NULL;
}

// Whoever starts a copy means it to take over, so it begins a generation.
static void check_past(struct timeline *timeline, struct db *db, bool restored, int64_t now) {
    struct sequence_note note = sequence_file_read(timeline->folder);
    const char *arrival = how_it_came(timeline, restored, note);
    if (arrival) {
        standing_renew(db, timeline_next_generation(timeline, now));
        standing_lower(db, arrival, 0);
    } else if (note.sequence > sequence_load(db)) {
        standing_lower(db,
                       "the database is older than its last run left it, as when adit.db-wal "
                       "has been lost",
                       0);
    } else if (!note.exists) {
        timeline_note(db, timeline); // Or a crash just after this start would look like a copy.
    }
}

void timeline_open(struct timeline *timeline, struct db *db, uint64_t run, int64_t now) {
    bool restored = false;
    timeline->noted = -1;
    timeline->standing = standing_load(db, &restored);
    free(runs_load(db, &timeline->run_count));
    check_past(timeline, db, restored, now);
    run_begin(db, run, now);
    timeline->standing = standing_load(db, &restored);
    timeline->runs = runs_load(db, &timeline->run_count);
}

void timeline_close(struct timeline *timeline) {
    free(timeline->runs);
}

void timeline_note(struct db *db, void *context) {
    struct timeline *timeline = context;
    int64_t sequence = sequence_load(db);
    if (sequence <= timeline->noted)
        return;
    timeline->sequence = sequence;
    struct error error;
    bool written = sequence_file_write(timeline->folder, sequence, &error);
    if (written)
        timeline->noted = sequence;
    else if (!timeline->noting_fails)
        log_warning("%s", error.message);
    timeline->noting_fails = !written;
}

struct stamp timeline_stamp(const struct timeline *timeline) {
    return (struct stamp){timeline->standing.generation, timeline->runs[timeline->run_count - 1].id,
                          timeline->sequence};
}

const struct stamp_text *timeline_sealed_stamp(struct timeline *timeline) {
    struct stamp stamp = timeline_stamp(timeline);
    if (stamp.sequence != timeline->sealed_sequence ||
        stamp.generation != timeline->sealed_generation) {
        timeline->sealed = stamp_seal(stamp, timeline->secret);
        timeline->sealed_sequence = stamp.sequence;
        timeline->sealed_generation = stamp.generation;
    }
    return &timeline->sealed;
}

// The last sequence of that run that this database has, or 0 if it has none of the run.
static int64_t reach_of(const struct timeline *timeline, uint64_t run) {
    int64_t reach = timeline->sequence;
    for (size_t i = timeline->run_count; i-- > 0; reach = timeline->runs[i].first_sequence - 1)
        if (timeline->runs[i].id == run)
            return reach;
    return 0;
}

bool timeline_has_run(const struct timeline *timeline, uint64_t run) {
    return reach_of(timeline, run) > 0;
}

static void write_standing(struct db *db, void *payload) {
    const struct standing *standing = payload;
    standing_lower(db, standing->doubt, standing->latest_seen);
}

static bool store_fall(struct timeline *timeline, struct writer *writer) {
    WRITER_QUEUE(writer, write_standing, struct standing) = timeline->standing;
    return true;
}

bool timeline_doubt(struct timeline *timeline, struct writer *writer, const char *cause) {
    if (*timeline->standing.doubt)
        return false;
    COPY_TEXT(timeline->standing.doubt, cause);
    return store_fall(timeline, writer);
}

// What was done in an earlier generation, or before the last confirmation, the operator has been
// told to check.
bool timeline_see(struct timeline *timeline, struct writer *writer, struct stamp stamp,
                  const char *witness) {
    struct standing *standing = &timeline->standing;
    if (stamp.generation > MAX(standing->generation, standing->latest_seen)) {
        standing->latest_seen = stamp.generation;
        return store_fall(timeline, writer);
    }
    if (stamp.generation != standing->generation || stamp.sequence <= standing->confirmed ||
        stamp.sequence <= reach_of(timeline, stamp.run))
        return false;
    struct error cause;
    error_set(&cause, "%s has seen later books than these, so the database has gone back in time",
              witness);
    return timeline_doubt(timeline, writer, cause.message);
}

struct error timeline_trouble(const struct timeline *timeline) {
    struct error trouble = {""};
    if (standing_is_superseded(&timeline->standing))
        error_set(&trouble, SUPERSEDED_WORDS ". Use that copy. If it is gone for good, run `adit "
                                             "ledger confirm --take-over` here");
    else if (*timeline->standing.doubt)
        error_set(&trouble,
                  "the books are in doubt: %s. Check them against the wallet, and then run `adit "
                  "ledger confirm`",
                  timeline->standing.doubt);
    return trouble;
}
