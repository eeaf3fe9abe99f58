// The coordinator joins the pool's rules, the database and the upstreams on one event loop.
// Doors decode a request, call it, and encode what it answers.
//
// Each call is answered exactly once, at once or later. No answer speaks of anything that a crash
// could take back.
#pragma once

#include "db/reader.h"
#include "proto/ecm/results.h"
#include "server/alerts/webhook.h"
#include "server/data_folder/data_folder.h"
#include "server/pool/pool.h"
#include "server/upstream/upstream.h"

struct coordinator;

struct alert_settings {
    double seconds; // That a trouble must last, or stay away.
    double hot_celsius, slow_percent, low_gigabytes;
    double backup_hours; // 0 for no limit.
    struct webhook_settings webhook;
    unsigned skipped; // A bit for each kind that the webhook is not told of.
};

// What it points to must outlive the coordinator.
struct coordinator_settings {
    const struct data_folder *folder;
    struct pool_rules rules;
    struct credit_terms terms;
    struct alert_settings alerts;
    bool keep_is_given; // If not, an old pool keeps everything.
    const struct algo *algo;
    const struct upstream_settings *upstreams; // Best first, up to one with no name.
};

MUST_USE struct coordinator *
coordinator_open(uv_loop_t *loop, const struct coordinator_settings *settings, struct error *error);

// Takes up the rules, the terms, the alerts' settings and the data folder's tokens. The rest cannot
// change.
void coordinator_adjust(struct coordinator *coordinator,
                        const struct coordinator_settings *settings);

// Ends every wait and query. The other calls that are outstanding are answered in their own time.
void coordinator_dismiss(struct coordinator *coordinator);

// No call may be outstanding. It may take some more turns of the loop.
void coordinator_close(struct coordinator *coordinator);

struct principal coordinator_identify(const struct coordinator *coordinator, const char *secret);

// A worker of this account that needs no token. The account is made if it is new.
struct principal coordinator_vouch_for(struct coordinator *coordinator, const char *account);

const char *coordinator_account_of(const struct coordinator *coordinator,
                                   const struct principal *principal);

// Whether its token still stands.
bool coordinator_honours(const struct coordinator *coordinator, const struct principal *principal);

#define REVOKED_WORDS "the token has been revoked"

// Who is answered. Each call uses `context`, `unavailable`, `refused`, and the callbacks that it
// names.
struct caller {
    void *context;
    const struct caller_functions *functions;
    struct principal principal;
};

enum refusal {
    REFUSAL_INVALID,
    REFUSAL_FORBIDDEN,
    REFUSAL_UNKNOWN,
    REFUSAL_CONFLICT,
    REFUSAL_TOO_MANY,
    REFUSAL_UNAVAILABLE
};

struct new_token {
    int64_t id;
    enum role role;
    char account[ACCOUNT_NAME_MAX], secret[NEW_TOKEN_SIZE];
};

struct caller_functions {
    void (*unavailable)(void *context, const char *cause);                   // Ask again later.
    void (*refused)(void *context, enum refusal refusal, const char *cause); // Nothing has changed.
    bool (*connected)(void *context); // False once nobody would hear.

    void (*lease)(void *context, const struct lease *lease);
    void (*carry_on)(void *context);
    void (*idle)(void *context, const char *cause);
    void (*judged)(void *context, const enum claim_status *statuses, size_t count);
    void (*done)(void *context);
    void (*posted)(void *context, int64_t job, bool stored); // It runs, even if it is not stored.
    void (*show_job)(void *context);          // The database now has it as it stands.
    void (*saved)(void *context, int64_t id); // And so it has this row.
    void (*controlled)(void *context, size_t workers);
    void (*token_made)(void *context, const struct new_token *token);
    void (*batch)(void *context, const struct curve_batch *batch);
    void (*batch_heard)(void *context, const struct batch_answer *answer);
};

// Answers with lease, carry_on or idle. A worker's new wait ends its earlier one.
void coordinator_work(struct coordinator *coordinator, const struct work_request *request,
                      struct caller caller);

// Answers with judged. Fails, with no answer and no effect, if `searched` is past the lease's end.
MUST_USE bool coordinator_claim(struct coordinator *coordinator, const struct claims *claims,
                                struct caller caller, struct error *error);

// Answers with done.
void coordinator_report(struct coordinator *coordinator, const struct report *report,
                        struct caller caller);

// Answers with controlled.
void coordinator_control(struct coordinator *coordinator, const struct control_request *request,
                         struct caller caller);

// Answers with posted.
void coordinator_post_job(struct coordinator *coordinator, const struct job *job,
                          struct caller caller);

// Each answers with show_job, whether or not there is such a job.
void coordinator_cancel_job(struct coordinator *coordinator, int64_t job, struct caller caller);
void coordinator_await_job(struct coordinator *coordinator, int64_t job, double seconds,
                           struct caller caller);

// Each makes the account if it is new, and sets its address if one is given. They answer with saved
// and with token_made, or fail, with no answer and no effect, on a bad chain or address.
MUST_USE bool coordinator_put_account(struct coordinator *coordinator,
                                      const struct account_request *request, struct caller caller,
                                      struct error *error);
MUST_USE bool coordinator_make_token(struct coordinator *coordinator,
                                     const struct account_request *request, struct caller caller,
                                     struct error *error);

// Each answers with saved: the alert, and the token.
void coordinator_test_alert(struct coordinator *coordinator, struct caller caller);
void coordinator_revoke_token(struct coordinator *coordinator, int64_t id, struct caller caller);

enum ledger_change {
    CORRECT_REWARD,
    RELEASE_BLOCK,
    RECORD_PAYMENT, // With no account, it is a cost of the operator's wallet.
    VOID_PAYMENT,
    ADJUST_BALANCE,
    EXPORT_BATCH,
    RECORD_BATCH,
    CANCEL_BATCH,
};

// Answers with saved: the block, the payment, the entry or the batch. With nobody to pay, an export
// answers with done. Fails, with no answer and no effect, on a bad chain or address.
MUST_USE bool coordinator_change_ledger(struct coordinator *coordinator, enum ledger_change kind,
                                        const struct ledger_request *request, struct caller caller,
                                        struct error *error);

// Each answers with done. Only with `take_over` can a copy that is superseded be confirmed.
void coordinator_confirm_ledger(struct coordinator *coordinator, bool take_over,
                                struct caller caller);
void coordinator_note_backup(struct coordinator *coordinator, struct caller caller);

void coordinator_read(struct coordinator *coordinator, struct reading *reading);

// The same, once all that has been answered is rolled up, unless the disk is in trouble.
void coordinator_read_history(struct coordinator *coordinator, struct reading *reading);

// The one that is mined.
const struct algo *coordinator_algo(const struct coordinator *coordinator);

// What addresses and payments are for by default: the real chain that is mined, or else Quantus.
const char *coordinator_usual_chain(const struct coordinator *coordinator);

// Best first, up to a NULL.
const struct upstream *const *coordinator_upstreams(const struct coordinator *coordinator);

// The account's name as it was first spelt, or NULL if there is none.
const char *coordinator_account_name(const struct coordinator *coordinator, const char *name);

struct coordinator_status {
    const struct algo *algo;
    const struct data_folder *folder;
    struct pool_rules rules;
    uint32_t id;                // The pool's, from the tag in its nonces.
    struct error books_trouble; // Why nothing may be paid, or "".
    bool superseded;
    struct error trouble;         // With the disk, or "".
    const struct upstream *mined; // NULL if none is. For the loop's thread alone.
    struct job mining;            // Its id is 0 if there is none.
    char chain[CHAIN_NAME_MAX];   // Of that, or else of the first upstream. May be empty.
    const char *usual_chain;
    size_t posted_jobs, open_alerts, notices;
    int64_t started;
};

struct coordinator_status coordinator_status(const struct coordinator *coordinator);
