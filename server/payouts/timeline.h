// Whether this copy of the database is the one that counts, and has all that has happened.
//
// Each lease and batch file carries a stamp of the database that gave it. A copy is in doubt after
// a restore, or if the sequence file, a stamp or a block shows that it has gone back in time. It is
// superseded once a stamp shows that a later copy has taken over. Either marks CHANGED_TIMELINE.
#pragma once

#include "server/loop/reply.h"
#include "server/loop/services.h"

struct timeline;

// Refuses a folder that has lost its database, as a new one would pass for the pool.
MUST_USE bool timeline_check_folder(const struct data_folder *folder, struct error *error);

// Begins the run with this id, inside the start's transaction. Call timeline_note() once that is
// committed. The services, the folder and the secret must outlive the timeline.
struct timeline *timeline_open(const struct services *services, const struct data_folder *folder,
                               const uint8_t secret[POOL_KEY_SIZE], uint64_t run, struct db *db);
void timeline_close(struct timeline *timeline);

// The writer's commit hook. It keeps the sequence file up to date.
void timeline_note(struct db *db, void *timeline);

// The database's stamp as of the last commit.
struct stamp timeline_stamp(const struct timeline *timeline);
// That stamp under the pool's signature.
const struct stamp_text *timeline_sealed_stamp(struct timeline *timeline);

// Compares a stamp with this database. `witness` names who showed the stamp, for the operator.
void timeline_see(struct timeline *timeline, struct stamp stamp, const char *witness);

// As timeline_see(), for a sealed stamp. Returns whether the stamp is this pool's.
bool timeline_see_sealed(struct timeline *timeline, const struct stamp_text *sealed,
                         const char *witness);

bool timeline_has_run(const struct timeline *timeline, uint64_t run);

// Records that the caller's write has put the books in doubt. An earlier cause is kept.
void timeline_note_doubt(struct timeline *timeline, const char *cause);

// The operator ends the doubt. Only with `take_over` can a superseded copy be confirmed. Replies
// with REPLY_DONE.
void timeline_confirm(struct timeline *timeline, bool take_over, struct reply_to to);

bool timeline_is_in_doubt(const struct timeline *timeline);
bool timeline_is_superseded(const struct timeline *timeline);

// Why the books may not be paid from, or "".
struct error timeline_trouble(const struct timeline *timeline);

// Whether the disk can take more, and this copy still counts. If not, `to` is told why.
MUST_USE bool timeline_admit_write(const struct timeline *timeline, struct reply_to to);

#define SUPERSEDED_WORDS                                                                           \
    "this server is superseded: a later copy of its database has taken over, so it leases no "     \
    "work and pays nothing"
