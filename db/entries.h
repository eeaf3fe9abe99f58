// The ledger's entries, which are only ever added, and the balances that they sum to.
#pragma once

#include "db/db.h"
#include "db/records.h"

enum entry_kind { ENTRY_PART, ENTRY_CORRECTION, ENTRY_PAYMENT, ENTRY_VOID, ENTRY_ADJUSTMENT };

// An account has a balance on each chain.
struct holder {
    int64_t account;
    const char *chain;
};

struct ledger_entry {
    struct holder holder;
    enum entry_kind kind;
    uint128 credit, debit; // The balance gains the one, and loses the other.
    int64_t time;          // When the money moved.
    int64_t block, payment;
    const char *reason; // May be NULL.
};

// Returns its id.
int64_t entry_add(struct db *db, const struct ledger_entry *entry);

// Each is 0 where it would be less.
struct balance {
    uint128 whole;
    uint128 reserved; // In batches that are open.
    uint128 free;     // The rest.
};

struct balance balance_of(struct db *db, struct holder holder);

// Marks as paid, oldest first, the parts that the balance no longer needs to cover. With a payment,
// the marks of that one and of all later ones are made afresh. With 0, the last payment gets them.
void balance_mark_paid(struct db *db, struct holder holder, int64_t payment);

// Whether the totals are the sums of their entries, and the rewards the sum of what was earned.
// An account below 0 stands for all, and then a NULL chain does too.
MUST_USE bool balances_check(struct db *db, struct holder holder, struct error *error);

enum { ALL_ACCOUNTS = -1 };
