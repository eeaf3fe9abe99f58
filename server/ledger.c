// The operator's calls: accounts, tokens, rewards and payments.
#include <inttypes.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "db/ledger.h"
#include "server/coordinator_private.h"
#include "server/settlement.h"

struct bearer coordinator_identify(const struct coordinator *coordinator, const char *secret) {
    struct bearer bearer = {.account = DEFAULT_ACCOUNT};
    token_digest(secret, bearer.digest);
    bearer.role = data_folder_role(coordinator->settings.folder, bearer.digest);
    const struct token *token = accounts_find_token(&coordinator->pool.accounts, bearer.digest);
    if (bearer.role == ROLE_NONE && token && !token->revoked) {
        bearer.role = token->role;
        bearer.account = token->account;
        bearer.token = token->id;
    }
    return bearer;
}

bool coordinator_honours(const struct coordinator *coordinator, const struct bearer *bearer) {
    const struct token *token = accounts_token(&coordinator->pool.accounts, bearer->token);
    if (token)
        return !token->revoked;
    return bearer->vouched ||
           data_folder_role(coordinator->settings.folder, bearer->digest) == bearer->role;
}

const char *coordinator_account_of(const struct coordinator *coordinator,
                                   const struct bearer *bearer) {
    return accounts_name(&coordinator->pool.accounts, bearer->account);
}

const char *coordinator_account_name(const struct coordinator *coordinator, const char *name) {
    int64_t account = accounts_find(&coordinator->pool.accounts, name);
    return account ? accounts_name(&coordinator->pool.accounts, account) : NULL;
}

static bool check_address(const struct account_request *request, struct error *error) {
    const struct upstream_kind *kind = upstream_kind_of_chain(request->chain, error);
    if (!kind)
        return fail(error, "chain %s", error->message);
    if (!*request->address)
        return true;
    if (!kind->check_address)
        return fail(error, "the %s has no addresses", kind->chain);
    return kind->check_address(request->address, error) ||
           fail(error, "address %s", error->message);
}

static int64_t put_account(struct coordinator *coordinator, const struct account_request *request) {
    struct accounts *accounts = &coordinator->pool.accounts;
    int64_t id = accounts_find(accounts, request->account);
    if (!id)
        id = accounts_add(accounts, request->account);
    store_account(coordinator->writer, id, request);
    if (*request->address)
        log_info("%s is to be paid at %s", accounts_name(accounts, id), request->address);
    return id;
}

struct bearer coordinator_vouch_for(struct coordinator *coordinator, const char *account) {
    struct account_request request = {0};
    COPY_TEXT(request.account, account);
    int64_t id = accounts_find(&coordinator->pool.accounts, account);
    return (struct bearer){.role = ROLE_WORKER,
                           .account = id ? id : put_account(coordinator, &request),
                           .vouched = true};
}

bool coordinator_put_account(struct coordinator *coordinator, const struct account_request *request,
                             struct caller caller, struct error *error) {
    if (!check_address(request, error))
        return false;
    if (coordinator_admit(coordinator, caller)) {
        int64_t id = put_account(coordinator, request);
        coordinator_answer_saved(coordinator, caller, id);
    }
    return true;
}

static void answer_token(struct caller caller, const void *made) {
    caller.functions->token_made(caller.context, made);
}

bool coordinator_make_token(struct coordinator *coordinator, const struct account_request *request,
                            struct caller caller, struct error *error) {
    if (!check_address(request, error))
        return false;
    if (!coordinator_admit(coordinator, caller))
        return true;
    struct accounts *accounts = &coordinator->pool.accounts;
    struct token token = {.account = put_account(coordinator, request),
                          .created = clock_now(),
                          .role = request->role};
    struct new_token made = {.role = request->role};
    token_make(made.secret);
    token_digest(made.secret, token.digest);
    made.id = token.id = accounts_add_token(accounts, &token)->id;
    COPY_TEXT(made.account, accounts_name(accounts, token.account));
    store_token(coordinator->writer, &token);
    log_info("token %" PRId64 " is made for %s, in the role %s", made.id, made.account,
             role_names[made.role]);
    coordinator_after_sync(coordinator, caller, answer_token, &made, sizeof made);
    return true;
}

void coordinator_revoke_token(struct coordinator *coordinator, int64_t id, struct caller caller) {
    struct token *token = accounts_token(&coordinator->pool.accounts, id);
    if (!token) {
        caller.functions->refused(caller.context, REFUSAL_UNKNOWN,
                                  "there is no token with that id");
        return;
    }
    if (!coordinator_admit(coordinator, caller))
        return;
    if (!token->revoked) {
        token->revoked = clock_now();
        store_token(coordinator->writer, token);
        log_info("token %" PRId64 " is revoked", id);
        work_reconsider(coordinator);
        miners_notify(coordinator);
    }
    coordinator_answer_saved(coordinator, caller, id);
}

// A change that only the database can allow or refuse.
struct entry {
    int64_t block, account;
    struct payment payment;
    uint128 reward;

    int64_t saved; // An id, or 0 if it was refused.
    enum refusal refusal;
    struct error error;
};

struct pending_entry {
    struct coordinator *coordinator;
    struct caller caller;
    const struct entry *entry;
};

static void finish_entry(void *context, bool stored) {
    struct pending_entry *pending = context;
    const struct entry *entry = pending->entry;
    struct caller caller = pending->caller;
    if (!stored)
        caller.functions->unavailable(caller.context, writer_trouble(pending->coordinator->writer));
    else if (entry->saved)
        caller.functions->saved(caller.context, entry->saved);
    else
        caller.functions->refused(caller.context, entry->refusal, entry->error.message);
    free(pending);
}

static void enter(struct coordinator *coordinator, write_apply *apply, const struct entry *entry,
                  struct caller caller) {
    if (!coordinator_admit(coordinator, caller))
        return;
    struct pending_entry *pending = allocate(sizeof *pending);
    void *copy = writer_add(coordinator->writer, apply, sizeof *entry, finish_entry, pending);
    *pending = (struct pending_entry){coordinator, caller, memcpy(copy, entry, sizeof *entry)};
}

static void write_correction(struct db *db, void *payload) {
    struct entry *entry = payload;
    bool known, corrected = ledger_correct(db, entry->block, entry->reward, &known, &entry->error);
    entry->saved = corrected ? entry->block : 0;
    entry->refusal = known ? REFUSAL_CONFLICT : REFUSAL_UNKNOWN;
    settle_blocks(db, NULL);
}

void coordinator_correct_reward(struct coordinator *coordinator, int64_t block, uint128 reward,
                                struct caller caller) {
    enter(coordinator, write_correction, &(struct entry){.block = block, .reward = reward}, caller);
}

static void write_payment(struct db *db, void *payload) {
    struct entry *entry = payload;
    entry->saved = ledger_pay(db, entry->account, &entry->payment, clock_now(), &entry->error);
    entry->refusal = REFUSAL_CONFLICT;
}

void coordinator_pay(struct coordinator *coordinator, const struct payment *payment,
                     struct caller caller) {
    int64_t account = accounts_find(&coordinator->pool.accounts, payment->account);
    if (account)
        enter(coordinator, write_payment, &(struct entry){.account = account, .payment = *payment},
              caller);
    else
        caller.functions->refused(caller.context, REFUSAL_UNKNOWN, "there is no such account");
}
