// The commands of `adit`, by the file that holds them. The table in cli/main.c gives their names.
#pragma once

#include <string.h>

#include "cli/print.h"
#include "proto/job.h"

// status.c
command_runner show_status;

// lists.c
command_runner list_alerts, list_upstreams, list_shares, list_blocks;

// jobs.c
command_runner list_jobs, post_job, show_job, follow_job, wait_for_job, cancel_job;

static inline bool job_is_in(const cJSON *job, enum job_state state) {
    return strcmp(text_of(job, "state"), job_state_names[state]) == 0;
}

// The body for POST /v1/jobs. The algorithm is `usual` unless the options name one.
cJSON *describe_job(const struct cli_options *options, const struct algo *usual);

// Posts the job, which it takes. Passes the new id to `then`, or prints the id if `then` is NULL.
typedef bool job_callback(const struct cli_options *options, const char *id, struct error *error);
MUST_USE bool submit_job(const struct cli_options *options, cJSON *job, job_callback *then,
                         struct error *error);
// Waits for the job to end, prints it, and saves its residues if --save is given. Fails if the job
// was cancelled.
MUST_USE bool wait_and_print_job(const struct cli_options *options, const char *id,
                                 bool show_progress, struct error *error);
// Waits for the job to end, and returns it with its first solution.
MUST_USE cJSON *await_job(const struct cli_options *options, const char *id, bool show_progress,
                          struct error *error);

// grind.c
command_runner grind;

// factor.c
command_runner factor;

// factor_progress.c

struct progress_text {
    char text[160];
};

// How far a running job has got, and the time to its end or to a search's next size of factor.
struct progress_text factoring_progress_text(const cJSON *job);

// Ends a line with "WORKER: REASON", for an item of a job's `declined`.
void factoring_print_decline(FILE *out, const cJSON *decline);

// Prints a job's progress on standard error, with the factors and declines since `before`, which
// may be NULL. Call it once a second and at the job's end. `polls` counts the earlier calls.
void factoring_print_progress(const cJSON *job, const cJSON *before, unsigned polls);

// For a row of the list of jobs: prints a running factoring job's progress and declines.
note_printer factoring_print_notes;

// factor_output.c
MUST_USE bool factoring_print(const struct cli_options *options, const char *id,
                              struct error *error);

// accounts.c
command_runner list_accounts, add_account, set_account, close_account, reopen_account;
command_runner create_token, list_tokens, revoke_token;

// ledger.c
command_runner correct_reward, release_block, list_payouts, list_payments, mark_paid, void_payment;
command_runner book_cost, adjust_account, list_entries, confirm_ledger;

// report.c
command_runner show_due, show_report;

// prices.c
command_runner list_prices, set_electricity_price, set_coin_price, set_reward, remove_price;

// energy.c. `route` is "energy" or "report/energy".

#define INEFFICIENT_WORDS "draws far more for each hash than other cards of its model"

// Prints only the energy figures, as --by asks.
MUST_USE bool energy_print_alone(const struct cli_options *options, const char *route,
                                 struct error *error);

// Fetches the energy figures to go with another list, or returns NULL if the pool has no prices. A
// failure is only a warning, as that list is still of use.
MUST_USE cJSON *energy_fetch_if_priced(const struct cli_options *options, const char *route);

void energy_print(cJSON *reply);

// workers.c
command_runner list_workers;

// batches.c
command_runner export_batch, record_batch, cancel_batch, list_batches;

// proofs.c
command_runner fetch_proofs, verify_proofs;

// control.c
command_runner pause_workers, resume_workers, drain_workers, forget_workers, rename_workers;

// webhooks.c
command_runner set_webhook, test_alert;

// download.c
command_runner back_up, fetch_residues;
// Downloads the job's residues to the file that --save names, which must not exist.
MUST_USE bool residues_save(const struct cli_options *options, const char *id, struct error *error);
