// Accounts and their tokens.
#include <inttypes.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "server/coordinator/private.h"

struct principal coordinator_identify(const struct coordinator *coordinator, const char *secret) {
    struct principal principal = {.account = DEFAULT_ACCOUNT};
    token_digest(secret, principal.digest);
    principal.role = data_folder_role(coordinator->settings.folder, principal.digest);
    const struct token *token = accounts_find_token(&coordinator->pool.accounts, principal.digest);
    if (principal.role == ROLE_NONE && token && !token->revoked) {
        principal.role = token->role;
        principal.account = token->account;
        principal.token = token->id;
    }
    return principal;
}

bool coordinator_honours(const struct coordinator *coordinator, const struct principal *principal) {
    const struct token *token = accounts_token(&coordinator->pool.accounts, principal->token);
    if (token)
        return !token->revoked;
    return principal->tokenless ||
           data_folder_role(coordinator->settings.folder, principal->digest) == principal->role;
}

const char *coordinator_account_of(const struct coordinator *coordinator,
                                   const struct principal *principal) {
    return accounts_name(&coordinator->pool.accounts, principal->account);
}

const char *coordinator_account_name(const struct coordinator *coordinator, const char *name) {
    int64_t account = accounts_find(&coordinator->pool.accounts, name);
    return account ? accounts_name(&coordinator->pool.accounts, account) : NULL;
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

struct principal coordinator_vouch_for(struct coordinator *coordinator, const char *account) {
    struct account_request request = {0};
    COPY_TEXT(request.account, account);
    int64_t id = accounts_find(&coordinator->pool.accounts, account);
    return (struct principal){.role = ROLE_WORKER,
                              .account = id ? id : put_account(coordinator, &request),
                              .tokenless = true};
}

bool coordinator_put_account(struct coordinator *coordinator, const struct account_request *request,
                             struct caller caller, struct error *error) {
    if (!upstream_check_payee(request->chain, request->address, error))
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
    if (!upstream_check_payee(request->chain, request->address, error))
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
