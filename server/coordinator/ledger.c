// The operator's changes to the ledger, and the standing of the books that allows them.
#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "db/changes.h"
#include "server/coordinator/private.h"
#include "server/payouts/settlement.h"

static void heed_standing(struct coordinator *coordinator) {
    coordinator->watch.look_due = 0;
    if (ledger_is_superseded(coordinator))
        work_dismiss(coordinator, SUPERSEDED_WORDS);
    upstreams_review(coordinator);
    miners_notify(coordinator);
}

bool ledger_is_superseded(const struct coordinator *coordinator) {
    return standing_is_superseded(&coordinator->timeline.standing);
}

void ledger_see_stamp(struct coordinator *coordinator, struct stamp stamp, const char *witness) {
    if (timeline_see(&coordinator->timeline, coordinator->writer, stamp, witness))
        heed_standing(coordinator);
}

bool ledger_see_sealed_stamp(struct coordinator *coordinator, const struct stamp_text *sealed,
                             const char *witness) {
    if (strcmp(sealed->text, timeline_sealed_stamp(&coordinator->timeline)->text) == 0)
        return true;
    struct stamp stamp;
    bool genuine = stamp_open(sealed->text, coordinator->keys.secret, &stamp);
    if (genuine)
        ledger_see_stamp(coordinator, stamp, witness);
    return genuine;
}

// The write is tried until it succeeds, so asking again could make an adjustment twice.
static void answer_not_stored(const struct coordinator *coordinator, struct caller caller) {
    struct error cause;
    error_set(&cause, "%s. The change may yet be made: look before you ask again",
              writer_trouble(coordinator->writer));
    caller.functions->unavailable(caller.context, cause.message);
}

struct change_write {
    struct coordinator *coordinator;
    struct caller caller;
    change_maker *make;
    struct change change;
    int64_t id;
};

static void write_change(struct db *db, void *payload) {
    struct change_write *write = payload;
    write->id = change_make(db, write->make, &write->change);
    settle_blocks(db, NULL);
}

static void finish_change(void *payload, bool stored) {
    const struct change_write *write = payload;
    const struct change *change = &write->change;
    struct caller caller = write->caller;
    write->coordinator->watch.look_due = 0; // It may have ended an alert.
    if (!stored)
        answer_not_stored(write->coordinator, caller);
    else if (write->id)
        caller.functions->saved(caller.context, write->id);
    else if (!*change->error.message)
        caller.functions->done(caller.context);
    else
        caller.functions->refused(caller.context,
                                  change->unknown ? REFUSAL_UNKNOWN : REFUSAL_CONFLICT,
                                  change->error.message);
}

// While the books are in doubt, all that can make them true again is allowed, but no export.
static bool admit_change(struct coordinator *coordinator, bool exports, struct caller caller) {
    struct error trouble = timeline_trouble(&coordinator->timeline);
    if (!*trouble.message || !(exports || ledger_is_superseded(coordinator)))
        return coordinator_admit(coordinator, caller);
    caller.functions->refused(caller.context, REFUSAL_CONFLICT, trouble.message);
    return false;
}

bool coordinator_change_ledger(struct coordinator *coordinator, enum ledger_change kind,
                               const struct ledger_request *request, struct caller caller,
                               struct error *error) {
    static change_maker *const makers[] = {
        [CORRECT_REWARD] = change_correct_reward,
        [RELEASE_BLOCK] = change_release_block,
        [RECORD_PAYMENT] = change_pay,
        [VOID_PAYMENT] = change_void_payment,
        [ADJUST_BALANCE] = change_adjust,
        [EXPORT_BATCH] = change_export_batch,
        [RECORD_BATCH] = change_pay_batch,
        [CANCEL_BATCH] = change_cancel_batch,
    };
    if (*request->chain && !upstream_check_payee(request->chain, request->address, error))
        return false;
    int64_t account = accounts_find(&coordinator->pool.accounts, request->account);
    if (*request->account && !account) {
        caller.functions->refused(caller.context, REFUSAL_UNKNOWN, "there is no such account");
        return true;
    }
    bool stamped = ledger_see_sealed_stamp(coordinator, &request->file.stamp, "a batch file");
    if (!admit_change(coordinator, kind == EXPORT_BATCH, caller))
        return true;
    struct change_write *write =
        writer_add(coordinator->writer, write_change, sizeof *write, finish_change, NULL);
    *write =
        (struct change_write){coordinator,
                              caller,
                              makers[kind],
                              {*request, account, stamped || *coordinator->timeline.standing.doubt,
                               upstream_check_payee}};
    return true;
}

struct confirmation {
    struct coordinator *coordinator;
    struct caller caller;
    int64_t generation;     // To begin in taking over, or else 0.
    struct standing result; // As it is stored.
};

static void write_confirmation(struct db *db, void *payload) {
    struct confirmation *confirmation = payload;
    if (confirmation->generation) {
        standing_renew(db, confirmation->generation);
        standing_lower(db, "this copy has taken over from a later one, and lacks what that did", 0);
    } else {
        standing_confirm(db, clock_now());
    }
    confirmation->result = standing_load(db, &(bool){false});
}

// No stamp has a new generation until it is on disk, or a crash would supersede this very copy.
static void finish_confirmation(void *payload, bool stored) {
    struct confirmation *confirmation = payload;
    struct coordinator *coordinator = confirmation->coordinator;
    struct caller caller = confirmation->caller;
    if (!stored) {
        answer_not_stored(coordinator, caller);
        return;
    }
    confirmation->result.latest_seen = coordinator->timeline.standing.latest_seen;
    coordinator->timeline.standing = confirmation->result;
    log_info("the operator has %s",
             confirmation->generation ? "had this server take over" : "confirmed the books");
    heed_standing(coordinator);
    caller.functions->done(caller.context);
}

void coordinator_confirm_ledger(struct coordinator *coordinator, bool take_over,
                                struct caller caller) {
    struct error trouble = timeline_trouble(&coordinator->timeline);
    if (take_over != ledger_is_superseded(coordinator)) {
        caller.functions->refused(caller.context, REFUSAL_CONFLICT,
                                  take_over ? "this server is not superseded" : trouble.message);
    } else if (!*trouble.message) {
        caller.functions->done(caller.context);
    } else if (writer_trouble(coordinator->writer)) {
        caller.functions->unavailable(caller.context, writer_trouble(coordinator->writer));
    } else {
        struct confirmation *confirmation =
            writer_add(coordinator->writer, write_confirmation, sizeof *confirmation,
                       finish_confirmation, NULL);
        *confirmation = (struct confirmation){
            coordinator, caller,
            take_over ? timeline_next_generation(&coordinator->timeline, clock_now()) : 0};
    }
}

static void answer_done(struct caller caller, const void *data) {
    caller.functions->done(caller.context);
}

void coordinator_note_backup(struct coordinator *coordinator, struct caller caller) {
    if (!coordinator_admit(coordinator, caller))
        return;
    store_backed_up(coordinator->writer, clock_now());
    coordinator_after_sync(coordinator, caller, answer_done, "", 0);
}
