// The read-only queries behind the routes of a factoring job.
#pragma once

#include "db/db.h"
#include "db/ecm/records.h"

// Adds a factoring job's details to its row from PAGE_JOBS, except for its progress and its page of
// factors. Returns false if the job is not a factoring job.
bool query_ecm_job(struct db *db, int64_t job, cJSON *json);

enum residues_state {
    RESIDUES_UNKNOWN_JOB,
    RESIDUES_OTHER_JOB,
    RESIDUES_SEARCH,
    RESIDUES_GONE,
    RESIDUES_MORE,
    RESIDUES_ENDED
};

// Writes the save lines of up to a few hundred curves after `last`, and advances `last`. Begin with
// the job's id, number 0 and sigma 0, and call again while it returns RESIDUES_MORE.
enum residues_state query_residues(struct db *db, struct curve_name *last, FILE *file);
