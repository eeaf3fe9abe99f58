// The rules of factoring: who runs which curves, whose results are in doubt, and when a job is
// done. No sockets and no SQL; time is an argument.
#pragma once

#include "kernels/ecm/cost.h"
#include "server/pool/ecm/curves.h"
#include "server/pool/ecm/parts.h"
#include "server/pool/pool.h"

enum { SCHEDULER_CURVES_MAX = 2 * ECM_JOB_TOTAL_MAX, WORKER_BATCHES_MAX = 4 };

enum { DECLINE_SECONDS = 3600 };

struct scheduled_number {
    struct scheduled_job *job;
    struct parts parts;
    struct curve_plan plan;
    mpz_t modulus; // What the plan's curves run on: odd, and of at least NUMBER_BITS_MIN bits.
    struct curves curves;
    bool leased;   // A worker has been given some of these curves.
    bool outdated; // A search is about to replace the plan, so no more of its curves are given out.
    bool parts_changed, plan_changed; // Since the coordinator last stored them.
};

// Only running jobs are kept.
struct scheduled_job {
    struct ecm_job record; // First, so that its id is the key of `jobs_by_id`.
    struct scheduled_number *numbers;
    uint32_t number_count;
    struct curve_demand demand;
    size_t untested; // Parts that await a primality test.

    int64_t longest_batch, last_result;
    struct {
        int64_t began, last; // When curves were first and last held, with no long gap between.
        uint32_t open;       // The open curves at `began`.
        bool moving;         // There has been progress. Until then, `began` moves on.
    } busy;

    TAILQ_ENTRY(scheduled_job) link;
};

struct curve_lease {
    struct scheduled_number *number; // NULL once its plan or its job is over.
    uint32_t first, count;           // Among the number's curves.
};

// A batch that no longer holds its curves is kept while they are wanted, as its results may yet
// come.
struct scheduled_batch {
    struct batch_record record;
    struct curve_lease *leases;
    size_t lease_count, lease_capacity;
    uint32_t curves;
    bool holding;
    bool reassigned; // It is too slow ever to hold its curves again.
    int64_t last_seen;
    // Its pace is measured from here. That leaves out the making of its exponent, which can take
    // minutes, and any time for which its worker was away. The time is 0 until its next progress.
    struct {
        int64_t time;
        double done;
    } mark;
    bool interrupted;          // It has lapsed, or the server has restarted, since it began.
    double done, seconds_left; // By its last progress. The time is 0 until there is some.
    TAILQ_ENTRY(scheduled_batch) link;
};

// A worker's word that it cannot run curves of these bounds and this width.
struct decline {
    struct ecm_bounds bounds;
    uint32_t bits;
    int64_t until;
    char reason[DECLINE_REASON_MAX];
};

// A worker, as the scheduler knows it.
struct ecm_worker {
    uint64_t process;                                   // That runs it, or 0 if it has named none.
    int64_t last_seen;                                  // Or 0 if it is not to be waited for.
    struct batch_capacity capacities[BATCH_WIDTHS_MAX]; // As it last gave them.
    size_t capacity_count;
    bool lacks_stage2; // It has named another version than the server's, or none.
    struct decline *declines;
    size_t decline_count, decline_capacity;
    double pace; // Seconds for a round, over round_cost(). 0 if not known.
    struct scheduled_batch *batches[WORKER_BATCHES_MAX];
    bool algos[ALGO_MAX]; // For the coordinator: what else it can do.
};

struct ecm_scheduler {
    const struct pool_rules *rules;
    TAILQ_HEAD(scheduled_jobs, scheduled_job) jobs; // In the order in which they are served.
    void *jobs_by_id;
    struct curve_demand demand; // Of all the jobs.
    size_t job_count, curve_count;
    TAILQ_HEAD(, scheduled_batch) batches;
    int64_t last_batch;
    struct ecm_worker **workers; // By id. Some are NULL.
    size_t worker_count;
    struct dispute *disputes; // Oldest first.
    size_t dispute_count, dispute_capacity;

    void (*dropped)(void *context, int64_t batch);
    void *context;
};

// A job has millions of curves that each name their workers, so ids here are short.
static inline uint32_t scheduler_id(const struct worker *worker) {
    return (uint32_t)worker->record.id;
}

// jobs.c

// The rules must outlive the scheduler, and may change. `dropped` is called for each batch that is
// dropped.
void scheduler_init(struct ecm_scheduler *scheduler, const struct pool_rules *rules,
                    void (*dropped)(void *context, int64_t batch), void *context);
void scheduler_destroy(struct ecm_scheduler *scheduler);

// The caller must then give each of the job's numbers its parts and a plan, and call
// scheduler_take_parts().
struct scheduled_job *scheduler_add_job(struct ecm_scheduler *scheduler,
                                        const struct ecm_job *record, uint32_t number_count);
// Replaces the number's plan. Results of the old plan's curves are no longer taken.
void scheduler_set_plan(struct ecm_scheduler *scheduler, struct scheduled_number *number,
                        const struct curve_plan *plan, const mpz_t modulus);
// Gives a new job's number the curves that the job's terms name, on the number's odd part. It gets
// none if that is prime or too small. In a search, the plan is left for ecm_search_advance() to
// make.
void scheduler_plan_first(struct ecm_scheduler *scheduler, struct scheduled_number *number,
                          const mpz_t value);
// Counts the number's untested parts, and stops its curves if the job's stop rule is met already.
void scheduler_take_parts(struct scheduled_number *number);

// Frees the job.
void scheduler_remove_job(struct ecm_scheduler *scheduler, struct scheduled_job *job);

// NULL unless the job is running.
struct scheduled_job *scheduler_find_job(const struct ecm_scheduler *scheduler, int64_t id);
// Finds a curve's number, and its index there. NULL unless a running job has such a curve.
struct scheduled_number *scheduler_find_number(const struct ecm_scheduler *scheduler,
                                               struct curve_name name, uint32_t *index);

static inline struct curve_name curve_name_of(const struct scheduled_number *number,
                                              uint32_t index) {
    const struct scheduled_job *job = number->job;
    return (struct curve_name){job->record.id, (uint32_t)(number - job->numbers),
                               number->plan.first_sigma + index};
}

// Takes a divisor of the number, and returns whether the parts have changed.
bool scheduler_split(struct scheduled_number *number, const mpz_t divisor);

// Takes the result of a primality test, if that value is still a part.
void scheduler_set_primality(struct scheduled_number *number, const mpz_t value, bool prime);

// Whether the job's stop rule is met for this number.
bool scheduler_has_enough(const struct scheduled_number *number);

// A job waits for slow workers only for a lease time and one batch after its last result.
bool scheduler_may_wait(const struct ecm_scheduler *scheduler, const struct scheduled_job *job,
                        int64_t now);
// Whether a worker that is present could be given any of the job's curves.
bool scheduler_has_taker(const struct ecm_scheduler *scheduler, const struct scheduled_job *job,
                         int64_t now);

// Whether nothing more is wanted of the job, or worth waiting for.
bool scheduler_is_done(const struct ecm_scheduler *scheduler, const struct scheduled_job *job,
                       int64_t now);

// progress.c

// For a search, these are of its present size of factor.
struct ecm_progress {
    double progress, seconds_left; // The time is NAN if it cannot be told.
};

struct ecm_progress scheduler_progress(const struct ecm_scheduler *scheduler,
                                       const struct scheduled_job *job, int64_t now);

// assign.c

// Lists the job behind the others of its priority.
void scheduler_enqueue(struct ecm_scheduler *scheduler, struct scheduled_job *job);

// Notes that the worker is present. Returns whether a job of at least this priority has curves that
// scheduler_assign() would give it.
bool scheduler_has_work_for(struct ecm_scheduler *scheduler, uint32_t worker, int least_priority,
                            int64_t now);

// Makes a batch for a worker whose request has been given to scheduler_learn(). NULL if there are
// no curves for it.
struct scheduled_batch *scheduler_assign(struct ecm_scheduler *scheduler, uint32_t worker,
                                         uint32_t most_rounds, int least_priority, int64_t now);

// The job's first number that has a curve for this worker, or NULL.
struct scheduled_number *scheduler_first_number(const struct ecm_worker *ecm_worker,
                                                uint32_t worker, const struct scheduled_job *job);

// What the time of a round is proportional to.
static inline double round_cost(struct ecm_bounds bounds, uint32_t bits) {
    return ecm_cost(bounds) * bits * bits;
}

static inline bool bounds_are_same(struct ecm_bounds a, struct ecm_bounds b) {
    return a.b1 == b.b1 && a.b2 == b.b2;
}

// workers.c

int64_t scheduler_lease_time(const struct ecm_scheduler *scheduler);
struct ecm_worker *scheduler_worker(struct ecm_scheduler *scheduler, uint32_t worker);

// A new process may be another version, or have more memory. So it inherits no declines, and is
// taken to have stage 2 until it says otherwise.
void scheduler_note_process(struct ecm_worker *ecm_worker, uint64_t process);

// Notes what the worker can run, and that it is present. Returns whether the first is news.
bool scheduler_learn(struct ecm_worker *ecm_worker, const struct batch_request *request,
                     int64_t now);

// Whether the worker, which may be NULL, has been heard from within a lease time.
bool scheduler_is_present(const struct ecm_scheduler *scheduler,
                          const struct ecm_worker *ecm_worker, int64_t now);

// The narrowest of the worker's widths that holds so many bits, or NULL. A worker that has not yet
// asked for a batch is taken to run anything.
const struct batch_capacity *scheduler_capacity(const struct ecm_worker *ecm_worker, size_t bits);

// The width in which the worker would be given the number's curves, or NULL if it would get none.
const struct batch_capacity *scheduler_capacity_for(const struct ecm_worker *ecm_worker,
                                                    const struct scheduled_number *number);

// How many curves of so many bits the present workers run at once, through both stages. 0 if that
// is not known.
uint64_t scheduler_farm_capacity(const struct ecm_scheduler *scheduler, size_t bits, int64_t now);

// For DECLINE_SECONDS, the batch's worker gets no curves of the batch's bounds and width.
void scheduler_decline(struct ecm_scheduler *scheduler, const struct batch_record *batch,
                       const char *reason, int64_t now);
void scheduler_expire_declines(struct ecm_scheduler *scheduler, int64_t now);

// Why the worker cannot run some of the job's curves: its decline, or its lack of stage 2. Or NULL.
const char *scheduler_declined(const struct ecm_worker *ecm_worker,
                               const struct scheduled_job *job);

// batches.c

// The new batch holds no curves until it is renewed. Another of the worker's batches may be dropped
// to make room.
struct scheduled_batch *scheduler_add_batch(struct ecm_scheduler *scheduler,
                                            const struct batch_record *record);
void scheduler_add_lease(struct scheduled_batch *batch, struct curve_lease lease);

// NULL unless the worker has a batch with this id.
struct scheduled_batch *scheduler_find_batch(struct ecm_scheduler *scheduler, uint32_t worker,
                                             int64_t id);

// Holds the batch's curves for another lease time, except those that other workers have been given
// meanwhile.
void scheduler_renew(struct ecm_scheduler *scheduler, struct scheduled_batch *batch, int64_t now);
// Notes that the fraction `done` of the batch is finished, and renews the batch.
void scheduler_advance(struct ecm_scheduler *scheduler, struct scheduled_batch *batch, double done,
                       int64_t now);

// Whether any of the batch's curves is still wanted from its worker.
bool scheduler_wants_batch(const struct scheduled_batch *batch);

// Gives the batch's curves back, and keeps the batch.
void scheduler_release(struct scheduled_batch *batch);
// Notes that the batch has been out of sight, so that its age says nothing of its pace.
void scheduler_interrupt(struct scheduled_batch *batch);
// Gives the batch's curves back, and frees the batch.
void scheduler_drop(struct ecm_scheduler *scheduler, struct scheduled_batch *batch);
// Learns the worker's pace from the batch, and drops the batch.
void scheduler_finish(struct ecm_scheduler *scheduler, struct scheduled_batch *batch, int64_t now);

// Whether the worker has a batch that holds curves.
bool scheduler_is_owed_by(struct ecm_scheduler *scheduler, uint32_t worker);

// The worker's curves go to others, no job waits for it, and its declines are forgotten.
void scheduler_release_worker(struct ecm_scheduler *scheduler, uint32_t worker);

// Releases the batches that have been silent for a lease time, and forgets old declines.
void scheduler_expire(struct ecm_scheduler *scheduler, int64_t now);

// results.c

struct curve_place {
    struct scheduled_number *number; // NULL once its plan or its job is over.
    uint32_t index;
};

// Finds the curve of each result. Fails if the batch has no such curve, or a result is impossible
// for its number.
MUST_USE bool scheduler_place_results(const struct scheduled_batch *batch,
                                      const struct batch_results *results,
                                      struct curve_place *places, struct error *error);

// Takes one placed result. RESULT_DIFFERS means that a dispute has been added. Two workers have
// only one dispute at a time, and their other differences count as RESULT_REPEATED.
enum result_status scheduler_add_result(struct ecm_scheduler *scheduler,
                                        const struct scheduled_batch *batch,
                                        struct curve_place place, const struct curve_result *result,
                                        int64_t now);
void scheduler_add_dispute(struct ecm_scheduler *scheduler, const struct dispute *dispute);

// Whether the worker is in a dispute. It is then given no curves.
bool scheduler_is_disputing(const struct ecm_scheduler *scheduler, uint32_t worker);
// Whether the job has a dispute, or unchecked results from a worker that is in one. It then cannot
// end.
bool scheduler_is_disputed(const struct ecm_scheduler *scheduler, const struct scheduled_job *job);

void scheduler_end_disputes(struct ecm_scheduler *scheduler, int64_t job);

// Ends the disputes of a worker that has been found wrong, and drops its batches.
void scheduler_drop_worker(struct ecm_scheduler *scheduler, uint32_t worker);
