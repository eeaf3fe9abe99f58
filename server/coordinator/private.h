// What the coordinator's own files share.
#pragma once

#include "db/store.h"
#include "server/alerts/debounce.h"
#include "server/alerts/webhook_queue.h"
#include "server/coordinator/factoring/factoring.h"
#include "server/payouts/timeline.h"

struct watch {
    struct debounce debounce;
    struct outbox outbox;
    int64_t last_id;
    double look_due, calm_since; // On the steady clock. A look that is due at 0 is wanted at once.
    bool looking, failing, dismissed;
};

struct factoring {
    struct ecm_scheduler scheduler;
    struct grading *grading; // These two while they are under way.
    struct trial *trial;
    STAILQ_HEAD(, posting) postings; // The first is being read.
    bool dismissed;
};

struct coordinator {
    struct coordinator_settings settings;
    struct pool_record keys;
    struct pool pool;
    struct writer *writer;
    struct reader *reader;
    struct timeline timeline;
    struct upstream_host host;
    struct chain_record chain; // Of the nodes.
    struct network network;
    bool network_is_stored;
    uint64_t searched; // The last height that has been stored as searched.
    struct upstream *upstreams[UPSTREAMS_MAX + 1], *mined;
    uint64_t revision; // Of the mined upstream's job, as miners last heard of it.
    bool starved;      // Somebody has gone without a header.
    void (*miners_changed)(void *context);
    void *miners_context;
    TAILQ_HEAD(, work_waiter) work_waiters;
    TAILQ_HEAD(, job_waiter) job_waiters;
    bool any_draining;
    struct {
        double roll_up_due, prune_due, warning_due;
        double aged_at;                // When keys.aged_to was moved on, by the steady clock.
        const struct pruning *pruning; // That is under way.
        double growing_due;
        const bool *growing; // Under way: whether there is more to do.
    } upkeep;
    struct watch watch;
    struct factoring factoring;
    uv_timer_t tick;
    int64_t started;
};

// coordinator.c

// Whether the disk can take more, and this copy of the pool still counts. If not, the caller has
// been told so.
bool coordinator_admit(struct coordinator *coordinator, struct caller caller);

// Calls `then` with a copy of `data` once all that is queued is on disk, or tells the caller why
// not.
typedef void synced_callback(struct caller caller, const void *data);
void coordinator_after_sync(struct coordinator *coordinator, struct caller caller,
                            synced_callback *then, const void *data, size_t size);

// The same, to answer with saved.
void coordinator_answer_saved(struct coordinator *coordinator, struct caller caller, int64_t id);

// workers.c

struct denial {
    enum refusal refusal;
    struct error error;
};

// Notes that the worker was heard from, making it the bearer's if it is new. NULL if the name is
// not the bearer's to use, or there is no room for it.
MUST_USE struct worker *workers_meet(struct coordinator *coordinator, const char *name,
                                     struct principal principal, int64_t now,
                                     struct denial *denial);

// The same, telling the caller of a denial.
MUST_USE struct worker *workers_greet(struct coordinator *coordinator, const char *name,
                                      int64_t now, struct caller caller);

#define STOPPED_WORDS                                                                              \
    "this worker has sent too many invalid claims or a wrong residue, and is stopped until the "   \
    "operator resumes it"

// One that has been stored.
struct known_worker *workers_by_id(const struct coordinator *coordinator, int64_t id);

// Until the operator resumes it. The cause follows "for".
void workers_stop(struct coordinator *coordinator, struct known_worker *known, const char *cause);

// Stops the worker if it has sent too many.
void workers_count_invalid(struct coordinator *coordinator, struct worker *worker, size_t count,
                           int64_t now);

// Pauses those that have drained.
void workers_tick(struct coordinator *coordinator);

// upkeep.c

// Keeps the roll-ups up to date, grows the statements' trees, and removes what is past keeping.
void upkeep_tick(struct coordinator *coordinator);

// watch.c

// It is opened while the database is read, and its outbox is given the writer after that.
void watch_open(struct coordinator *coordinator, uv_loop_t *loop, struct db *db);
void watch_tick(struct coordinator *coordinator);
void watch_close(struct coordinator *coordinator);

// Raises the alert of an event that has just happened.
void watch_tell(struct coordinator *coordinator, struct alert *alert);

// claims.c

// Judges, stores and answers, if the lease is the caller's. A NULL ticket is an unknown lease.
void claims_take(struct coordinator *coordinator, const struct signed_lease *lease,
                 const struct claims *claims, struct caller caller);

// miners.c

void miners_notify(const struct coordinator *coordinator);

// upstreams.c

// They are opened while the database is read, and started once it can be written.
void upstreams_open(struct coordinator *coordinator, uv_loop_t *loop, struct db *db);
void upstreams_start(struct coordinator *coordinator);
void upstreams_tick(struct coordinator *coordinator);
void upstreams_close(struct coordinator *coordinator);

// A header of the mining job that nobody else is given. False if none is to be had just now.
MUST_USE bool upstreams_mint(struct coordinator *coordinator, struct unique_header *unique);

// Mines the best upstream, after any change that bears on which that is.
void upstreams_review(void *coordinator);

// NULL if none has that name.
struct upstream *upstreams_find(const struct coordinator *coordinator, const char *name);

// blocks.c

// Has the upstreams follow the blocks of earlier runs.
void blocks_resume(struct coordinator *coordinator, struct db *db);

// Offers a solution to the job's upstream, and stores it if it is a block.
void blocks_submit(struct coordinator *coordinator, const struct job *job,
                   const struct signed_lease *lease, const struct solution *solution, int64_t now);

// The same for a stale share, whose template may have come back, or be a node's that is away.
void blocks_submit_late(struct coordinator *coordinator, const struct signed_lease *lease,
                        const struct solution *solution, int64_t now);

// For the upstreams' host.
void blocks_hear_change(void *coordinator, const struct block *block);
void blocks_hear_refusal(void *coordinator, const struct block *block);
void blocks_hear_found(void *coordinator, const struct block *block, struct block_origin origin);

// ledger.c

bool ledger_is_superseded(const struct coordinator *coordinator);

// Takes note of a stamp that `witness` has shown. The second returns whether it is this pool's.
void ledger_see_stamp(struct coordinator *coordinator, struct stamp stamp, const char *witness);
bool ledger_see_sealed_stamp(struct coordinator *coordinator, const struct stamp_text *sealed,
                             const char *witness);

// work.c

// Answers the waiting workers who should be on another job, and those whose time is up.
void work_reconsider(struct coordinator *coordinator);

// The same for a job that has just been posted, beginning with the worker that would be quickest.
void work_offer(struct coordinator *coordinator, const struct algo *algo);

void work_dismiss(struct coordinator *coordinator, const char *cause);

// jobs.c

// Answers with posted. The job runs already, so the caller gets its id even if the disk fails.
void jobs_answer_posted(struct coordinator *coordinator, struct caller caller, int64_t job);

void jobs_store(struct coordinator *coordinator, const struct pool_job *job);
void jobs_end(struct coordinator *coordinator, struct pool_job *job, enum job_state state,
              int64_t now);

// This is the job to mine now, or NULL for none. With the work unchanged it is the same job, and
// only its difficulty and height move.
void jobs_announce(struct coordinator *coordinator, const struct job *job);

// Answers those who wait for a job that has ended, or whose deadline is `by` or before.
void jobs_wake(struct coordinator *coordinator, double by);

// factoring/load.c

// After the accounts and workers have been read.
void factoring_open(struct coordinator *coordinator, struct db *db);

// factoring/jobs.c

void factoring_tick(struct coordinator *coordinator);

// Ends the jobs that are done, and starts what is due off the loop.
void factoring_review(struct coordinator *coordinator);
void factoring_end(struct coordinator *coordinator, struct scheduled_job *job,
                   enum job_state state);
void factoring_store_parts(struct coordinator *coordinator, struct scheduled_number *number);

// factoring/batches.c

// Whether a running worker that can factor should do so now.
bool factoring_calls(struct coordinator *coordinator, const struct worker *worker,
                     const struct work_request *request, int64_t after_job, int64_t now);
bool factoring_is_owed_by(struct coordinator *coordinator, const struct known_worker *known);

// Follows a change of the worker's control.
void factoring_control(struct coordinator *coordinator, const struct known_worker *known);

// factoring/grading.c and factoring/referee.c

// Each begins its next task, if it has none and the coordinator is not dismissed.
void grading_resume(struct coordinator *coordinator);
void referee_resume(struct coordinator *coordinator);
