#include "server/settlement.h"

#include "common/clock.h"
#include "db/ledger.h"
#include "server/pool/credit.h"

static bool count_work(void *credit, int64_t account, uint128 work) {
    return credit_add(credit, account, work);
}

static void weigh_shares(struct db *db, const struct open_block *block, struct credit *credit) {
    if (block->terms.scheme == SCHEME_PPLNS) {
        credit->room = credit_window(&block->difficulty, block->terms.pplns_window);
        ledger_visit_shares(db, block, 0, count_work, credit);
    } else if (block->terms.scheme == SCHEME_PROPORTIONAL) {
        ledger_visit_shares(db, block, block->round_after, count_work, credit);
    }
    // A solo block is its finder's. So is one that came to light with no shares to its name.
    if (!credit->count)
        credit_add(credit, block->finder ? block->finder : DEFAULT_ACCOUNT,
                   credit_window(&block->difficulty, 1));
}

static void settle(struct db *db, const struct open_block *block) {
    struct credit credit;
    credit_init(&credit, CREDIT_ALL_WORK);
    ledger_visit_statement(db, block, count_work, &credit);
    if (!credit.count)
        weigh_shares(db, block, &credit);
    credit_split(&credit, block->reward, block->terms.fee_millionths);
    for (const struct part *part = credit.parts; part < credit.parts + credit.count; part++)
        if (part->account ? part->work > 0 : block->terms.fee_millionths > 0)
            ledger_put_part(db, block, part);
    ledger_close(db, block, clock_now());
    credit_destroy(&credit);
}

void settle_blocks(struct db *db, void *payload) {
    for (struct open_block block; ledger_next_open(db, &block);)
        settle(db, &block);
}
