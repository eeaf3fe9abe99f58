// The changes that an operator makes to the ledger. Whether one is allowed depends on what is
// stored, so it is checked and made on the writer's connection, inside one write.
#pragma once

#include "db/ledger/entries.h"

struct change {
    struct ledger_request request; // Its chain has an entry in `coins`.
    int64_t account;               // The id of the request's account, or else FEE_ACCOUNT.
    bool may_be_lost;              // The request's batch may be one that the database has lost.
    bool (*check_address)(const char *chain, const char *address, struct error *error);

    bool unknown; // The change was refused because what it names does not exist.
    struct error error;
};

// Returns the id of the row that was made or changed. Returns 0 if the change is refused, with the
// cause in `error`. An empty cause means that there was nothing to do.
typedef int64_t change_maker(struct db *db, struct change *change);

// Calls `make`, and undoes its writes if it returns 0.
int64_t change_make(struct db *db, change_maker *make, struct change *change);

#define change_unknown(change, ...) ((change)->unknown = true, fail(&(change)->error, __VA_ARGS__))

// changes.c. After either, the caller settles the block.
change_maker change_correct_reward, change_release_block;

// payments.c. A cost of the operator's wallet is a payment of FEE_ACCOUNT.
change_maker change_pay, change_void_payment, change_adjust;

// batches.c
change_maker change_export_batch, change_pay_batch, change_cancel_batch;

// Records the payment of one line of a batch, under the change's reference and time.
int64_t change_pay_line(struct db *db, struct change *change, int64_t account,
                        const struct batch_line *line, bool reserved);
