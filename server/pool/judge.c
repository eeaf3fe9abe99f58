#include "server/pool/judge.h"

struct verdict judge(const struct ticket *ticket, uint64_t offset, const struct job *job,
                     int64_t grace, int64_t now) {
    const struct lease_terms *terms = &ticket->terms;
    const struct algo *algo = terms->algo;
    if (offset >= terms->range.count)
        return (struct verdict){.status = CLAIM_OUT_OF_RANGE};

    struct verdict verdict = {.solution.offset = ticket->first + offset};
    struct solution *solution = &verdict.solution;
    range_nonce(&terms->range, algo->nonce_size, offset, solution->nonce);
    algo->hash(terms->template_bytes, solution->nonce, solution->hash);
    if (!algo_solves(algo, solution->hash, terms->target)) {
        verdict.status = CLAIM_LOW_DIFFICULTY;
    } else if (!job || (job->state != JOB_RUNNING && now >= job->ended + grace)) {
        verdict.status = CLAIM_STALE;
    } else {
        verdict.status = CLAIM_ACCEPTED;
        verdict.solves_job = algo_solves(algo, solution->hash, job->difficulty.target);
    }
    return verdict;
}
