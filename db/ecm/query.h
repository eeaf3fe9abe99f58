// The read-only queries behind the routes of a factoring job.
#pragma once

#include "db/db.h"
#include "db/ecm/records.h"

// Adds to a job's row of the list all else that is stored of it, but for its page of factors.
// False if it is no factoring job.
bool query_ecm_job(struct db *db, int64_t job, cJSON *json);

enum residues_state {
    RESIDUES_UNKNOWN_JOB,
    RESIDUES_OTHER_JOB,
    RESIDUES_GONE,
    RESIDUES_MORE,
    RESIDUES_ENDED
};

// Writes the save lines of a few hundred curves after `last` at most, and moves that on. It begins
// with the number and the sigma 0.
enum residues_state query_residues(struct db *db, struct curve_name *last, FILE *file);
