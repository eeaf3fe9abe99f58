// The changes that an operator makes to the ledger. Only the database can allow or refuse them, so
// they run on the writer's connection, inside a write.
#pragma once

#include "db/entries.h"

struct change {
    struct ledger_request request; // Its chain is one of the coins'.
    int64_t account;               // The one that the request names, or else FEE_ACCOUNT.
    bool may_be_lost;              // The batch in its file may be one that this database has lost.
    bool (*check_address)(const char *chain, const char *address, struct error *error);

    bool unknown; // It was refused because what it names does not exist.
    struct error error;
};

// Returns the id of the row that it has made or changed. Otherwise it is refused, or with an empty
// message had nothing to do, and returns 0.
typedef int64_t change_maker(struct db *db, struct change *change);

// Calls it, and undoes what it has written if it is then refused.
int64_t change_make(struct db *db, change_maker *make, struct change *change);

#define change_unknown(change, ...) ((change)->unknown = true, fail(&(change)->error, __VA_ARGS__))

// changes.c. These two leave the block to be settled.
change_maker change_correct_reward, change_release_block;

// payments.c. A cost of the operator's wallet is a payment of FEE_ACCOUNT.
change_maker change_pay, change_void_payment, change_adjust;

// batches.c
change_maker change_export_batch, change_pay_batch, change_cancel_batch;

// Records the payment of one line of a batch, under the change's reference and time.
int64_t change_pay_line(struct db *db, struct change *change, int64_t account,
                        const struct batch_line *line, bool reserved);
