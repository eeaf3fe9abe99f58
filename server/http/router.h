// The routes, and who may use each.
#pragma once

#include "server/http/query.h"

enum access { ACCESS_OPEN, ACCESS_READ, ACCESS_WORK, ACCESS_ADMIN };

typedef void route_handler(struct http_request *request);

struct route {
    const char *method;
    const char *path; // One segment may be a name in braces.
    enum access access;
    route_handler *handle;
};

// Finds the request's route and checks its token, or refuses it.
bool routes_admit(struct http_request *request, const char *method, const char *path);

// Runs the route, once the body is in, if the token has not been revoked meanwhile.
void routes_run(struct http_request *request);

// calls.c: what the coordinator answers.
route_handler route_work, route_claims, route_reports, route_post_job, route_job, route_cancel_job;
route_handler route_control, route_put_account, route_make_token, route_revoke_token,
    route_test_alert;
route_handler route_batches, route_progress, route_results;

// ledger.c
route_handler route_correct_reward, route_release_block, route_pay, route_cost, route_void_payment;
route_handler route_adjust, route_export_batch, route_record_batch, route_cancel_batch;
route_handler route_cancel_batch_by_id, route_confirm_ledger, route_chains;

// rates.c: what the estimator answers.
route_handler route_pool, route_workers, route_hashrate, route_metrics;

// lists.c: what is read from the database as it is.
route_handler route_shares, route_blocks, route_alerts, route_jobs, route_stored_job;
route_handler route_accounts, route_tokens, route_payouts, route_balances, route_payments;
route_handler route_payment_batches, route_entries, route_report;
void answer_with_row(struct http_request *request, int64_t id);

// files.c: what is built into the server.
route_handler route_openapi, route_dashboard, route_dashboard_file;

// proofs.c
route_handler route_proofs;

// backup.c
route_handler route_backup, route_backup_saved;

// residues.c
route_handler route_residues;

// upstreams.c
route_handler route_upstreams;

// An array of them all, best first.
cJSON *describe_upstreams(const struct coordinator *coordinator);
