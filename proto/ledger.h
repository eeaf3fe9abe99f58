// What an operator posts about accounts and what they are owed.
#pragma once

#include "proto/amount.h"
#include "proto/job.h"
#include "proto/names.h"

enum { ADDRESS_MAX = 128, REFERENCE_MAX = 201 };

enum role { ROLE_WORKER, ROLE_READ, ROLE_ADMIN, ROLE_NONE };

extern const char *const role_names[];

// POST /v1/accounts and POST /v1/tokens.
struct account_request {
    char account[ACCOUNT_NAME_MAX];
    char chain[CHAIN_NAME_MAX]; // Empty if it is not given.
    char address[ADDRESS_MAX];  // May be empty.
    enum role role;             // A token's.
};

// POST /v1/payments.
struct payment {
    char account[ACCOUNT_NAME_MAX];
    char chain[CHAIN_NAME_MAX]; // Empty if it is not given.
    uint128 amount;
    char reference[REFERENCE_MAX]; // Tells it from the account's other payments.
};

MUST_USE bool account_request_decode(const cJSON *json, struct account_request *request,
                                     struct error *error);
MUST_USE bool token_request_decode(const cJSON *json, struct account_request *request,
                                   struct error *error);
MUST_USE bool payment_decode(const cJSON *json, struct payment *payment, struct error *error);

// PATCH /v1/blocks/{block}.
MUST_USE bool reward_decode(const cJSON *json, uint128 *reward, struct error *error);
