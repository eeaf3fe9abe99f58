// The rules of factoring: who runs which curves, whose results are in doubt, and when a job is
// done. No sockets and no SQL; time is an argument.
#pragma once

#include "server/pool/ecm/curves.h"
#include "server/pool/ecm/parts.h"
#include "server/pool/pool.h"

enum { FARM_CURVES_MAX = 2 * ORDER_TOTAL_MAX, HAND_BATCHES_MAX = 4 };

struct farm_number {
    struct farm_job *job;
    mpz_t value;
    struct parts parts;
    bool parts_changed; // For the coordinator: since they were stored.
    struct curves curves;
};

// Only running jobs are kept.
struct farm_job {
    struct ecm_job record;
    struct farm_number *numbers;
    uint32_t number_count;
    struct curve *curves; // Theirs, in one piece, which the system zeroes only as it is used.
    struct wants wants;
    size_t untested; // Parts.

    int64_t longest_batch, last_result;
    struct {
        int64_t began, last; // When curves were first and last held, with no long gap between.
        uint32_t open;       // As it began.
        bool moving;         // Until there is progress, it is still to begin.
    } spell;

    TAILQ_ENTRY(farm_job) link;
};

struct farm_lease {
    struct farm_number *number; // NULL once its job is over.
    uint32_t first, count;      // Among the number's curves.
};

// One that has lost its hold is kept while it is wanted, as its results may yet come.
struct farm_batch {
    struct batch_record record;
    struct farm_lease *leases;
    size_t lease_count, lease_capacity;
    uint32_t curves;
    bool holding;
    bool overtaken; // It is too slow ever to hold its curves again.
    int64_t heard;
    int64_t idle_until; // When it last had no progress: an exponent can take minutes to make.
    double done, seconds_left; // By its last progress. The time is 0 until there is some.
    TAILQ_ENTRY(farm_batch) link;
};

// A worker, as the farm knows it.
struct hand {
    int64_t heard;                             // Or 0 if it is not to be waited for.
    struct batch_room rooms[BATCH_WIDTHS_MAX]; // As it last gave them.
    size_t room_count;
    double pace; // Seconds for a round, over B1 and the width's square. 0 if not known.
    struct farm_batch *batches[HAND_BATCHES_MAX];
    bool algos[ALGO_MAX]; // For the coordinator: what else it can do.
};

struct farm {
    const struct pool_rules *rules;
    TAILQ_HEAD(farm_jobs, farm_job) jobs; // In the order in which they are served.
    size_t job_count, curve_count;
    TAILQ_HEAD(, farm_batch) batches;
    int64_t last_batch;
    struct hand **hands; // By id. Some are NULL.
    size_t hand_count;
    struct dispute *disputes; // Oldest first.
    size_t dispute_count, dispute_capacity;

    void (*dropped)(void *context, int64_t batch);
    void *context;
};

// jobs.c

// The rules must outlive it, and may change. It tells of each batch that it drops.
void farm_init(struct farm *farm, const struct pool_rules *rules,
               void (*dropped)(void *context, int64_t batch), void *context);
void farm_destroy(struct farm *farm);

// Each of its numbers must then be given a value, and its parts. If those are not just the number
// itself, say so with the second.
struct farm_job *farm_add_job(struct farm *farm, const struct ecm_job *record,
                              uint32_t number_count);
void farm_take_parts(struct farm_number *number);

// Frees it.
void farm_remove_job(struct farm *farm, struct farm_job *job);

// Each gives NULL unless the job is running, and has such a curve.
struct farm_job *farm_find_job(const struct farm *farm, int64_t id);
struct farm_number *farm_find_number(const struct farm *farm, struct curve_name name,
                                     uint32_t *index);
struct curve_name farm_name(const struct farm_number *number, uint32_t index);

// Takes a divisor of the number, and returns whether the parts have changed.
bool farm_split(struct farm_number *number, const mpz_t divisor);

// Takes the result of a test, if that value is still a part.
void farm_grade(struct farm_number *number, const mpz_t value, bool prime);

// Whether nothing more is wanted of the job, or worth waiting for.
bool farm_is_done(const struct farm *farm, const struct farm_job *job, int64_t now);

struct outlook {
    double progress, seconds_left; // The time is NAN if it cannot be told.
};

struct outlook farm_outlook(const struct farm *farm, const struct farm_job *job, int64_t now);

// deal.c

// Notes that the worker is there. Returns whether farm_deal() would give it anything, for the sake
// of a job of this priority or more.
bool farm_offer(struct farm *farm, uint32_t worker, int least_priority, int64_t now);

// NULL if there is nothing for it.
struct farm_batch *farm_deal(struct farm *farm, uint32_t worker,
                             const struct batch_request *request, int least_priority, int64_t now);

// The job's first number that has a curve for this worker, or NULL.
struct farm_number *hand_first_number(const struct hand *hand, uint32_t worker,
                                      const struct farm_job *job);

// What the time of a round is proportional to.
static inline double round_cost(uint64_t b1, uint32_t bits) {
    return (double)b1 * bits * bits;
}

// batches.c

int64_t farm_term(const struct farm *farm);
struct hand *farm_hand(struct farm *farm, uint32_t worker);

// It holds nothing until it is renewed. Another of the worker's may be dropped to make room.
struct farm_batch *farm_add_batch(struct farm *farm, const struct batch_record *record);
void farm_add_lease(struct farm_batch *batch, struct farm_lease lease);

// NULL unless it is this worker's.
struct farm_batch *farm_find_batch(struct farm *farm, uint32_t worker, int64_t id);

// Holds its curves for another term, but for those that others have been given meanwhile.
void farm_renew(struct farm *farm, struct farm_batch *batch, int64_t now);
void farm_advance(struct farm *farm, struct farm_batch *batch, double done, int64_t now);

// Whether any of its curves is still wanted from its worker.
bool farm_wants_batch(const struct farm_batch *batch);

// Each gives its curves back. The last two free it, and the last learns its worker's pace from it.
void farm_let_go(struct farm_batch *batch);
void farm_drop(struct farm *farm, struct farm_batch *batch);
void farm_finish(struct farm *farm, struct farm_batch *batch, int64_t now);

bool farm_is_owed_by(struct farm *farm, uint32_t worker);

// The worker's curves go to others, and no job waits for it.
void farm_excuse(struct farm *farm, uint32_t worker);

// Frees the curves of batches that have had no news for a term.
void farm_expire(struct farm *farm, int64_t now);

// results.c

struct farm_place {
    struct farm_number *number; // NULL once its job is over.
    uint32_t index;
};

// Finds the curve of each result. Fails if the batch has no such curve, or it could not give that.
MUST_USE bool farm_place_results(const struct farm_batch *batch,
                                 const struct batch_results *results, struct farm_place *places,
                                 struct error *error);

// Takes one of those. HEARD_OTHERWISE means that it has added a dispute. Two workers have only one
// at a time, and their other differences count as HEARD_AGAIN.
enum hearing farm_hear(struct farm *farm, const struct farm_batch *batch, struct farm_place place,
                       const struct curve_result *result, int64_t now);
void farm_add_dispute(struct farm *farm, const struct dispute *dispute);

// A worker in a dispute is given no curves. A job does not end while it has one, or rests on the
// word of such a worker.
bool farm_is_disputing(const struct farm *farm, uint32_t worker);
bool farm_is_disputed(const struct farm *farm, const struct farm_job *job);

void farm_end_disputes(struct farm *farm, int64_t job);

// Ends the disputes of a worker that has been found wrong, and drops its batches.
void farm_expel(struct farm *farm, uint32_t worker);
