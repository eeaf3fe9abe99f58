// The routes of accounts and their tokens.
#include "common/memory.h"
#include "server/http/lists.h"
#include "server/http/replies.h"

static void default_chain(const struct http_request *request, struct account_request *account) {
    if (!*account->chain)
        COPY_TEXT(account->chain, failover_usual_chain(request_modules(request)->failover));
}

static bool post_account(struct http_request *request, const cJSON *body, struct error *error) {
    struct account_request account;
    if (!account_request_decode(body, &account, error))
        return false;
    default_chain(request, &account);
    COPY_TEXT(request->chain, account.chain);
    coordinator_put_account(request->service->coordinator, &account, reply_to_request(request));
    return true;
}

static bool post_token(struct http_request *request, const cJSON *body, struct error *error) {
    struct account_request account;
    if (!token_request_decode(body, &account, error))
        return false;
    default_chain(request, &account);
    coordinator_make_token(request->service->coordinator, &account, reply_to_request(request));
    return true;
}

static void revoke_token(struct http_request *request, struct query *query) {
    coordinator_revoke_token(request->service->coordinator, request->id, reply_to_request(request));
}

const struct route account_routes[] = {
    {"GET", "/v1/accounts", ACCESS_READ, PARAMETERS_PAGE | PARAMETER_CHAIN, list_rows,
     .page = PAGE_ACCOUNTS, .lists_all = true},
    {"POST", "/v1/accounts", ACCESS_ADMIN, PARAMETERS_NONE, .handle_body = post_account,
     .page = PAGE_ACCOUNTS},
    {"GET", "/v1/tokens", ACCESS_ADMIN, PARAMETERS_PAGE | PARAMETER_ACCOUNT, list_rows,
     .page = PAGE_TOKENS, .lists_all = true},
    {"POST", "/v1/tokens", ACCESS_ADMIN, PARAMETERS_NONE, .handle_body = post_token},
    {"DELETE", "/v1/tokens/{token}", ACCESS_ADMIN, PARAMETERS_NONE, revoke_token,
     .page = PAGE_TOKENS},
    {0},
};
