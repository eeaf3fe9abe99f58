// The judge of every claim, whichever listener it comes through. It knows nothing of what is
// stored, so it never says "duplicate": the writer does.
#pragma once

#include "server/pool/signed_lease.h"

struct verdict {
    enum claim_status status;
    bool solves_job;          // It is accepted, and meets the job's own target too.
    struct solution solution; // Set if it is in range. A plain share's hash is left out.
};

// `job` is the lease's, or NULL if that is long gone. A job that has ended still earns credit until
// `grace` after its end.
struct verdict judge(const struct signed_lease *lease, uint64_t offset, const struct job *job,
                     int64_t grace, int64_t now);
