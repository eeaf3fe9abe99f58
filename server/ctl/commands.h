#pragma once

#include "server/ctl/session.h"
#include "server/ctl/table.h"

// status.c
command_runner show_status;

// stats.c
command_runner list_alerts, list_upstreams, list_workers, list_shares, list_blocks;

// How many rows a list of the latest things shows. A file has them all, which is 0.
enum { LATEST_ROWS = 20 };

static inline uint64_t latest_rows(const struct options *options) {
    return options->limit || options->csv ? options->limit : LATEST_ROWS;
}

// The route of this name, under the filters among the options.
struct path filtered(const struct options *options, const char *name);

// Prints its list as a table, as JSON or as CSV.
MUST_USE bool print_list(const struct options *options, const char *name, uint64_t limit,
                         const struct column *columns, struct error *error);

// jobs.c
command_runner list_jobs, post_job, show_job, follow_job, wait_for_job, cancel_job;

// What the options say of a job to post. Unless they name an algorithm, it is the usual one.
cJSON *describe_job(const struct options *options, const struct algo *usual);

// Posts the job, which it takes. Its id goes to `then`, or with NULL is printed.
typedef bool job_sequel(const struct options *options, const char *id, struct error *error);
MUST_USE bool submit_job(const struct options *options, cJSON *job, job_sequel *then,
                         struct error *error);
// Waits for the job's end, prints it, and heeds --save. Fails if it was cancelled.
MUST_USE bool see_job_through(const struct options *options, const char *id, bool show_progress,
                              struct error *error);
// The job once it has ended, with its first solution.
MUST_USE cJSON *await_job(const struct options *options, const char *id, bool show_progress,
                          struct error *error);

// grind.c
command_runner grind;

// factor.c
command_runner factor;

// factoring.c

// Says on standard error how far a job is, and what it has found since `before`, which may be NULL.
// It is called once a second and at the job's end, and has been called `looks` times.
void factoring_tell(const cJSON *job, const cJSON *before, unsigned looks);

MUST_USE bool factoring_print(const struct options *options, const char *id, struct error *error);

// ledger.c
command_runner list_accounts, set_account, create_token, list_tokens, revoke_token, correct_reward;
command_runner list_payouts, list_balances, list_payments, mark_paid;

// proofs.c
command_runner fetch_proofs, verify_proofs;

// care.c
command_runner pause_workers, resume_workers, drain_workers, test_alert;

// download.c
command_runner back_up, fetch_residues;
// Each is for the new file that --save names. The first leaves nothing there.
MUST_USE bool residues_can_save(const char *path, struct error *error);
MUST_USE bool residues_save(const struct options *options, const char *id, struct error *error);
