#pragma once

#include "cli/rest.h"
#include "cli/table.h"

// status.c
command_runner show_status;

// stats.c
command_runner list_alerts, list_upstreams, list_workers, list_shares, list_blocks;

// print.c

// How many rows a list shows unless --limit is given. CSV has no limit, which is given as 0.
enum { LATEST_ROWS = 20 };

static inline uint64_t latest_rows(const struct options *options) {
    return options->limit || options->csv ? options->limit : LATEST_ROWS;
}

// The path /v1/NAME, with the filters in the options as its query.
struct path filtered(const struct options *options, const char *name);

// Fetches the list /v1/NAME, and prints it as a table, as JSON or as CSV.
MUST_USE bool print_list(const struct options *options, const char *name, uint64_t limit,
                         const struct column *columns, struct error *error);

// The same, but after a table it calls `print_notes` for each row.
MUST_USE bool print_noted_list(const struct options *options, const char *name, uint64_t limit,
                               const struct column *columns, void (*print_notes)(const cJSON *row),
                               struct error *error);

// Sends a request, whose body it takes. Prints the answer as JSON or as a list of fields.
MUST_USE bool print_change(const struct options *options, const char *method, const char *path,
                           cJSON *body, const struct column *columns, struct error *error);

// jobs.c
command_runner list_jobs, post_job, show_job, follow_job, wait_for_job, cancel_job;

// The body for POST /v1/jobs. The algorithm is `usual` unless the options name one.
cJSON *describe_job(const struct options *options, const struct algo *usual);

// Posts the job, which it takes. Passes the new id to `then`, or prints the id if `then` is NULL.
typedef bool job_sequel(const struct options *options, const char *id, struct error *error);
MUST_USE bool submit_job(const struct options *options, cJSON *job, job_sequel *then,
                         struct error *error);
// Waits for the job to end, prints it, and saves its residues if --save is given. Fails if the job
// was cancelled.
MUST_USE bool see_job_through(const struct options *options, const char *id, bool show_progress,
                              struct error *error);
// Waits for the job to end, and returns it with its first solution.
MUST_USE cJSON *await_job(const struct options *options, const char *id, bool show_progress,
                          struct error *error);

// grind.c
command_runner grind;

// factor.c
command_runner factor;

// factoring.c

// Prints a job's progress on standard error, with the factors found since `before`, which may be
// NULL. Call it once a second and at the job's end. `polls` counts the earlier calls.
void factoring_tell(const cJSON *job, const cJSON *before, unsigned looks);

MUST_USE bool factoring_print(const struct options *options, const char *id, struct error *error);

// accounts.c
command_runner list_accounts, set_account, create_token, list_tokens, revoke_token;

// ledger.c
command_runner correct_reward, release_block, list_payouts, list_payments, mark_paid, void_payment;
command_runner book_cost, adjust_account, list_entries, confirm_ledger;

// The body for recording a payment, without its account and amount.
cJSON *describe_payment(const struct options *options);

// report.c
command_runner show_due, show_report;

// batches.c
command_runner export_batch, record_batch, cancel_batch, list_batches;

// proofs.c
command_runner fetch_proofs, verify_proofs;

// care.c
command_runner pause_workers, resume_workers, drain_workers, test_alert;

// download.c
command_runner back_up, fetch_residues;
// Downloads the job's residues to the file that --save names, which must not exist.
MUST_USE bool residues_save(const struct options *options, const char *id, struct error *error);
