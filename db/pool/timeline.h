// The state by which a server can tell that its database has been rolled back or superseded. A run
// lasts from one start of the server to the next. The sequence rises with each start and each
// change to money. A generation begins with each restore, copy or take-over, and the copy with the
// highest generation is the one that counts.
#pragma once

#include "db/db.h"
#include "db/records.h"

// Sets `restored` if the database has been restored from a backup since the last start.
struct timeline_status timeline_status_load(struct db *db, bool *restored);

// Begins this generation, and clears any doubt.
void timeline_status_renew(struct db *db, int64_t generation);

// Clears the doubt, on the operator's confirmation. The generation is unchanged, so that confirming
// cannot supersede another copy.
void timeline_status_confirm(struct db *db, int64_t now);

// Records a cause for doubt, unless there is one already, and a generation seen in another copy's
// stamp. The cause may be empty, and the generation 0.
void timeline_status_doubt(struct db *db, const char *doubt, int64_t seen);

// Tells the next start that the database has come from a backup.
void timeline_status_note_restore(struct db *db);

int64_t sequence_load(struct db *db);

struct run {
    uint64_t id;
    int64_t first_sequence;
};

void run_begin(struct db *db, uint64_t id, int64_t time);

// Oldest first, for the caller to free.
struct run *runs_load(struct db *db, size_t *count);

// The signed stamp of the database as it is now.
struct stamp_text stamp_load(struct db *db);
