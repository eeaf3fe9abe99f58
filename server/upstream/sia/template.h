// minerd's block templates.
#pragma once

#include "server/upstream/daemon/daemon.h"
#include "server/upstream/sia/transaction.h"

// Starts zeroed. sia_template_clear() frees its contents.
struct sia_template {
    struct node_template fetched; // With no body, and no time in its header.
    uint8_t payee[ID_SIZE];
    struct sia_transaction *transactions;
    size_t count;
};

// Replaces the contents of `decoded`. The transactions are not yet parsed.
MUST_USE bool sia_template_decode(const cJSON *json, struct sia_template *decoded,
                                  struct error *error);

void sia_template_clear(struct sia_template *decoded);
