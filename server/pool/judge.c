#include "server/pool/judge.h"

#include "kernels/bytes.h"

// Nearly every claim meets its own target and misses the job's, and the hash's first 64 bits show
// both.
static bool is_plain_share(const struct lease_terms *terms, const struct job *job,
                           const uint8_t *nonce) {
    uint64_t low = load_be64(job->difficulty.target), high = load_be64(terms->target);
    if (!terms->algo->head || low >= high)
        return false;
    uint64_t head = terms->algo->head(terms->template_bytes, nonce);
    return low < head && head < high;
}

struct verdict judge(const struct signed_lease *lease, uint64_t offset, const struct job *job,
                     int64_t grace, int64_t now) {
    const struct lease_terms *terms = &lease->terms;
    const struct algo *algo = terms->algo;
    if (offset >= terms->range.count)
        return (struct verdict){.status = CLAIM_OUT_OF_RANGE};

    struct verdict verdict = {.solution = {lease->first + offset, lease->extranonce}};
    struct solution *solution = &verdict.solution;
    range_nonce(&terms->range, algo->nonce_size, offset, solution->nonce);
    bool current = job && (job->state == JOB_RUNNING || now < job->ended + grace);
    if (current && is_plain_share(terms, job, solution->nonce)) {
        verdict.status = CLAIM_ACCEPTED;
        return verdict;
    }
    algo->hash(terms->template_bytes, solution->nonce, solution->hash);
    if (!algo_solves(algo, solution->hash, terms->target)) {
        verdict.status = CLAIM_LOW_DIFFICULTY;
    } else if (!current) {
        verdict.status = CLAIM_STALE;
    } else {
        verdict.status = CLAIM_ACCEPTED;
        verdict.solves_job = algo_solves(algo, solution->hash, job->difficulty.target);
    }
    return verdict;
}
