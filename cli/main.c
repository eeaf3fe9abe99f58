// adit: the operator's client of the REST routes.
#include <strings.h>

#include "cli/commands/commands.h"
#include "cli/local_server.h"
#include "proto/alert.h"
#include "proto/ecm/job_request.h"
#include "proto/job.h"
#include "proto/ledger.h"
#include "proto/webhook.h"

// In the order that --help lists them.
enum {
    STATUS,
    WORKERS,
    PAUSE,
    DRAIN,
    RESUME,
    FORGET,
    RENAME,
    SHARES,
    UPSTREAMS,
    ALERTS,
    TEST_ALERT,
    BACKUP,
    ACCOUNTS,
    ADD_ACCOUNT,
    SET_ACCOUNT,
    CLOSE_ACCOUNT,
    REOPEN_ACCOUNT,
    SET_WEBHOOK,
    ADJUST,
    CREATE_TOKEN,
    TOKENS,
    REVOKE_TOKEN,
    BLOCKS,
    CORRECT,
    RELEASE,
    PAYOUTS,
    DUE,
    PAID,
    CANCEL_BATCH,
    BATCHES,
    PAYMENTS,
    VOID,
    COST,
    REPORT,
    PRICES,
    ELECTRICITY_PRICE,
    COIN_PRICE,
    REWARD_PRICE,
    REMOVE_PRICE,
    ENTRIES,
    CONFIRM,
    PROOF,
    VERIFY,
    JOBS,
    LIST_JOBS,
    POST,
    SHOW_JOB,
    FOLLOW_JOB,
    WAIT_FOR_JOB,
    CANCEL_JOB,
    RESIDUES,
    GRIND,
    FACTOR,
};

static const struct command commands[] = {
    [STATUS] = {"status", NULL, show_status, "the pool's hashrate, shares and blocks"},
    [WORKERS] = {"workers", NULL, list_workers, "each worker's hashrate and duty cycle"},
    [PAUSE] = {"workers pause", "NAME", pause_workers, "stop a worker, or a whole host, now"},
    [DRAIN] = {"workers drain", "NAME", drain_workers,
               "the same, once it has finished its part of any posted job"},
    [RESUME] = {"workers resume", "NAME", resume_workers, "let it work again"},
    [FORGET] = {"workers forget", "NAME", forget_workers,
                "retire it: it leaves the lists and alerts, and keeps its history"},
    [RENAME] = {"workers rename", "OLD NEW", rename_workers, "show it under another name"},
    [SHARES] = {"shares", NULL, list_shares, "the latest shares"},
    [UPSTREAMS] = {"upstreams", NULL, list_upstreams, "each upstream's state, and which is mined"},
    [ALERTS] = {"alerts", NULL, list_alerts, "the latest alerts"},
    [TEST_ALERT] = {"alerts test", NULL, test_alert, "send a webhook a test, and print its answer"},
    [BACKUP] = {"backup", "FILE", back_up, "copy the running pool's database"},
    [ACCOUNTS] = {"accounts", NULL, list_accounts, "the accounts and their addresses"},
    [ADD_ACCOUNT] = {"accounts add", "ACCOUNT", add_account,
                     "add a friend, and print the message to send them"},
    [SET_ACCOUNT] = {"accounts set", "ACCOUNT", set_account, "make an account, or set its address"},
    [CLOSE_ACCOUNT] = {"accounts close", "ACCOUNT", close_account,
                       "revoke an account's tokens, and keep its history"},
    [REOPEN_ACCOUNT] = {"accounts reopen", "ACCOUNT", reopen_account,
                        "let a closed account have tokens again"},
    [SET_WEBHOOK] = {"accounts webhook", "ACCOUNT URL", set_webhook,
                     "send its workers' alerts there; - reads the URL, and none removes it"},
    [ADJUST] = {"accounts adjust", "ACCOUNT", adjust_account,
                "credit an account, or with a minus debit it"},
    [CREATE_TOKEN] = {"token create", NULL, create_token,
                      "make a token for an account, and print it"},
    [TOKENS] = {"token list", NULL, list_tokens, "the tokens that have been made"},
    [REVOKE_TOKEN] = {"token revoke", "ID", revoke_token, "end a token now"},
    [BLOCKS] = {"blocks", NULL, list_blocks, "the latest blocks"},
    [CORRECT] = {"blocks correct", "BLOCK", correct_reward, "set a block's reward"},
    [RELEASE] = {"blocks release", "BLOCK", release_block, "let a held block have its statement"},
    [PAYOUTS] = {"payouts", NULL, list_payouts, "each account's part of each final block"},
    [DUE] = {"payouts due", NULL, show_due,
             "what each account is owed; or write the file that pays it"},
    [PAID] = {"payouts paid", "[ACCOUNT]", mark_paid,
              "record a batch, or one payment, that you have made"},
    [CANCEL_BATCH] = {"payouts cancel", NULL, cancel_batch,
                      "release a batch that you will not pay"},
    [BATCHES] = {"payouts batches", NULL, list_batches, "the latest batches"},
    [PAYMENTS] = {"payments", NULL, list_payments, "the latest payments"},
    [VOID] = {"payments void", "ID", void_payment, "undo a payment that was recorded wrongly"},
    [COST] = {"payments cost", NULL, book_cost, "record what your wallet was charged"},
    [REPORT] = {"report", NULL, show_report, "a period's earnings, fees, payments and balances"},
    [PRICES] = {"prices", NULL, list_prices, "the prices from which cost and profit are estimated"},
    [ELECTRICITY_PRICE] = {"prices electricity", "PRICE [UNIT]", set_electricity_price,
                           "give the price of a kWh, as in 0.12USD"},
    [COIN_PRICE] = {"prices coin", "PRICE [UNIT]", set_coin_price, "give the price of one coin"},
    [REWARD_PRICE] = {"prices reward", "COINS [UNIT]", set_reward,
                      "give a block's reward, until the pool has found one"},
    [REMOVE_PRICE] = {"prices remove", "ID", remove_price, "remove a price that was given wrongly"},
    [ENTRIES] = {"ledger", NULL, list_entries, "the ledger's latest entries"},
    [CONFIRM] = {"ledger confirm", NULL, confirm_ledger,
                 "say that the books are true, after a restore"},
    [PROOF] = {"proof", "SHARE", fetch_proofs, "print the proofs that statements pay for a share"},
    [VERIFY] = {"verify", "FILE", verify_proofs, "check those, with no server"},
    [JOBS] = {"jobs", NULL, list_jobs, "the latest posted jobs"},
    [LIST_JOBS] = {"jobs list", NULL, list_jobs, NULL},
    [POST] = {"jobs post", NULL, post_job, "post a job, and print its id"},
    [SHOW_JOB] = {"jobs show", "JOB", show_job, "a job and its solutions"},
    [FOLLOW_JOB] = {"jobs follow", "JOB", follow_job, "wait for a job, showing its progress"},
    [WAIT_FOR_JOB] = {"jobs wait", "JOB", wait_for_job, "wait for a job; fails if it is cancelled"},
    [CANCEL_JOB] = {"jobs cancel", "JOB", cancel_job, "stop a job, keeping what it has found"},
    [RESIDUES] = {"jobs residues", "JOB", fetch_residues,
                  "print a factoring job's curves, for `ecm -resume`"},
    [GRIND] = {"grind", NULL, grind, "print the nonce that a STARK prover needs"},
    [FACTOR] = {"factor", "NUMBER|FILE", factor, "factor a number, a file of them, or - for input"},
    {0},
};

// The commands that a setting goes with.
#define IN(command) (UINT64_C(1) << (command))
#define RATES (IN(STATUS) | IN(WORKERS))
#define CONTROLS (IN(PAUSE) | IN(DRAIN) | IN(RESUME) | IN(FORGET) | IN(RENAME))
#define HISTORY (IN(SHARES) | IN(BLOCKS))
#define JOB_LISTS (IN(JOBS) | IN(LIST_JOBS))
#define LEDGER (IN(PAYOUTS) | IN(PAYMENTS) | IN(ENTRIES))
#define DATED (HISTORY | LEDGER | IN(ALERTS))
#define LISTS                                                                                      \
    (DATED | JOB_LISTS | IN(WORKERS) | IN(UPSTREAMS) | IN(ACCOUNTS) | IN(TOKENS) | IN(DUE) |       \
     IN(BATCHES) | IN(REPORT) | IN(PRICES))
#define PRICING (IN(ELECTRICITY_PRICE) | IN(COIN_PRICE) | IN(REWARD_PRICE))
#define ADDRESSED (IN(ADD_ACCOUNT) | IN(SET_ACCOUNT) | IN(CREATE_TOKEN))
#define ENTERED (IN(PAID) | IN(COST) | IN(ADJUST))

static bool setting_b1(const struct setting *setting, const char *text, void *field,
                       struct error *error) {
    return number_parse_b1(text, field, error);
}

static bool setting_b2(const struct setting *setting, const char *text, void *field,
                       struct error *error) {
    uint64_t b2;
    if (strcasecmp(text, "auto") == 0)
        return setting_text(setting, "auto", field, error);
    if (!whole_parse(text, 0, ECM_B2_MAX, &b2, error))
        return fail(error, "%s, or auto", error->message);
    return setting_text(setting, decimal_text(b2).text, field, error);
}

static bool setting_priority(const struct setting *setting, const char *text, void *field,
                             struct error *error) {
    return real_parse(text, -JOB_PRIORITY_MAX, JOB_PRIORITY_MAX, field, error);
}

// The states of every list together, for completion.
static const char *const states[] = {"open",      "ended",     "running", "done",     "cancelled",
                                     "submitted", "confirmed", "final",   "orphaned", "due",
                                     "paid",      "kept",      "fee",     "cost",     "void",
                                     "closed",    "live",      "gone",    "all",      NULL};

static const char *const stops[] = {"first", "lowest", "all", "factored", NULL};

static const char *const levels[] = {"account", "host", "worker", NULL};

#define FIELD(member) SETTING_FIELD(struct cli_options, member)

static const struct setting settings[] = {
    {"server", "URL", FIELD(server), setting_pool_url,
     .help = "the pool (default the one that runs in --data, or http://127.0.0.1:8390)"},
    {"token-file", "FILE", FIELD(token_file), setting_text,
     .help = "a file that holds an admin or a read token"},
    {"data", "DIR", FIELD(data), setting_text,
     .help = "use the admin token, the address and the pin in this data folder"},
    {"ca-file", "FILE", FIELD(trust.ca_file), setting_text,
     .help = "for https, trust the authorities in this file"},
    {"pin", "sha256//...", FIELD(trust.pin), setting_key_pin,
     .help = "for https, trust this key, which the server logs"},
    {"json", NULL, FIELD(json), setting_switch, .help = "print JSON in place of a table"},
    LOG_FORMAT_SETTING(FIELD(log_format)),
    {"watch", NULL, FIELD(watch), setting_switch, .commands = IN(STATUS),
     .help = "keep it up to date, until Ctrl-C"},
    {"algo", "NAME", FIELD(algo), setting_text, .commands = RATES | HISTORY | IN(POST),
     .help = "the algorithm"},
    {"window", "S", FIELD(window), setting_text, .commands = RATES,
     .help = "the time that rates cover, in seconds or as in 1h (default 600)"},
    {"worker", "NAME", FIELD(worker), setting_text, .commands = IN(WORKERS) | HISTORY | IN(ALERTS),
     .help = "only this worker's"},
    {"host", "NAME", FIELD(host), setting_text,
     .commands = IN(WORKERS) | HISTORY | IN(ELECTRICITY_PRICE), .help = "only this host's"},
    {"by", "WHAT", FIELD(by), setting_text, .choices = levels, .commands = IN(WORKERS) | IN(REPORT),
     .help = "show only energy, cost and profit, by account, host or worker"},
    {"account", "NAME", FIELD(account), setting_text,
     .commands = IN(WORKERS) | CONTROLS | HISTORY | LEDGER | IN(DUE) | IN(REPORT) | IN(RELEASE) |
                 IN(TOKENS) | IN(CREATE_TOKEN) | IN(ALERTS) | IN(TEST_ALERT) | IN(PRICES) |
                 IN(ELECTRICITY_PRICE),
     .help = "this account's"},
    {"from", "TIME", FIELD(from), setting_text, .commands = DATED | IN(REPORT) | PRICING,
     .help = "only from this time on: a date, RFC 3339, or an age such as 15m"},
    {"to", "TIME", FIELD(to), setting_text, .commands = DATED | IN(REPORT),
     .help = "only before this time"},
    {"job", "JOB", FIELD(job), setting_text, .commands = IN(SHARES), .help = "only this job's"},
    {"kind", "KINDS", FIELD(kind), setting_text, .choices = alert_kind_names,
     .commands = IN(ALERTS), .help = "only these kinds, with commas between them"},
    {"state", "STATE", FIELD(state), setting_text, .choices = states,
     .commands = JOB_LISTS | IN(WORKERS) | IN(BLOCKS) | IN(PAYMENTS) | IN(BATCHES) | IN(PAYOUTS) |
                 IN(ALERTS) | IN(ACCOUNTS),
     .help = "only those in this state"},
    {"limit", "N", FIELD(limit), setting_whole, .min = 1, .max = 1000000,
     .commands = DATED | JOB_LISTS | IN(BATCHES) | IN(PRICES),
     .help = "how many (default 20; all as CSV, and all payouts as JSON)"},
    {"block", "BLOCK", FIELD(block), setting_text,
     .commands = IN(PAYOUTS) | IN(ENTRIES) | IN(PROOF), .help = "only this block's"},
    {"root", "HEX", FIELD(root), setting_text, .commands = IN(VERIFY),
     .help = "the statement's root, as the pool published it"},
    {"csv", NULL, FIELD(csv), setting_switch, .commands = LISTS,
     .help = "print CSV in place of a table"},
    {"chain", "NAME", FIELD(chain), setting_text,
     .commands = IN(ACCOUNTS) | ADDRESSED | LEDGER | ENTERED | IN(DUE) | IN(BATCHES) | IN(REPORT) |
                 IN(COIN_PRICE),
     .help = "quantus, sia, quark or devnet; an address or a payment is for the pool's by default"},
    {"role", "ROLE", FIELD(role), setting_text, .choices = role_names, .commands = IN(CREATE_TOKEN),
     .help = "worker (default), read or admin"},
    {"ephemeral", NULL, FIELD(ephemeral), setting_switch, .commands = IN(CREATE_TOKEN),
     .help = "for rented hosts: its workers go without an alert, and are soon forgotten"},
    {"address", "ADDRESS", FIELD(address), setting_text, .commands = ADDRESSED | IN(PAID),
     .help = "where the account is to be paid, or was"},
    {"webhook-format", "NAME", FIELD(webhook_format), setting_choice, "auto",
     .choices = webhook_format_names, .commands = IN(SET_WEBHOOK),
     .help = "json, discord, ntfy, slack or telegram, if the URL does not show it"},
    {"reward", "AMOUNT", FIELD(amount), setting_text, .commands = IN(CORRECT),
     .required = IN(CORRECT), .help = "in coins, as in 0.31QTC, or in base units"},
    {"amount", "AMOUNT", FIELD(amount), setting_text, .commands = ENTERED,
     .required = IN(COST) | IN(ADJUST), .help = "in coins, as in 0.62QTC, or in base units"},
    {"batch", "FILE", FIELD(batch), setting_text, .commands = IN(DUE) | IN(PAID) | IN(CANCEL_BATCH),
     .help = "the file of payments that the chain's wallet takes"},
    {"min", "AMOUNT", FIELD(amount), setting_text, .commands = IN(DUE),
     .help = "leave out of the batch those who are due less (default 0.001 coins)"},
    {"id", "BATCH", FIELD(id), setting_text, .commands = IN(CANCEL_BATCH),
     .help = "the batch's number, if its file is lost"},
    {"reference", "TEXT", FIELD(reference), setting_text, .commands = IN(PAID) | IN(COST),
     .required = IN(PAID) | IN(COST),
     .help = "what tells this payment from any other, such as its transaction"},
    {"time", "TIME", FIELD(time), setting_text, .commands = ENTERED,
     .help = "when the money moved (default now)"},
    {"overpay", NULL, FIELD(overpay), setting_switch, .commands = IN(PAID),
     .help = "record it though it is more than is due, or its batch was cancelled"},
    {"reason", "TEXT", FIELD(reason), setting_text, .commands = IN(VOID) | IN(ADJUST),
     .required = IN(VOID) | IN(ADJUST), .help = "why, for whoever reads the ledger"},
    {"take-over", NULL, FIELD(take_over), setting_switch, .commands = IN(CONFIRM),
     .help = "on a server that is superseded, if the later copy is gone for good"},
    {"keep", "N", FIELD(keep), setting_whole, .min = 1, .max = 100000, .commands = IN(BACKUP),
     .help = "FILE is then a folder, in which the latest N backups are kept"},
    {"template", "HEX", FIELD(template_hex), setting_text, .commands = IN(POST) | IN(GRIND),
     .required = IN(POST), .help = "what is hashed with each nonce"},
    {"difficulty", "N", FIELD(difficulty), setting_text, .commands = IN(POST), .required = IN(POST),
     .help = "expected hashes per solution"},
    {"seed", "HEX", FIELD(seed), setting_text, .commands = IN(GRIND),
     .help = "the prover's seed, in the bytes that it writes"},
    {"rule", "NAME", FIELD(rule), setting_text, .commands = IN(GRIND),
     .help = "whose seed it is: lambda_vm (default), winterfell or plonky3"},
    {"bits", "N", FIELD(bits), setting_whole, .min = 1, .max = 64, .commands = IN(GRIND),
     .required = IN(GRIND), .help = "how many bits of the hash must be zero"},
    {"start", "HEX", FIELD(start), setting_text, .commands = IN(POST) | IN(GRIND),
     .help = "the first nonce (default zero, or the rule's)"},
    {"count", "N", FIELD(count), setting_whole, .min = 1, .max = RANGE_MAX,
     .commands = IN(POST) | IN(GRIND), .help = "how many nonces to search at most"},
    {"stop", "RULE", FIELD(stop), setting_text, .choices = stops,
     .commands = IN(POST) | IN(GRIND) | IN(FACTOR),
     .help = "first (default), lowest (default for grind), all, or factored (default for factor)"},
    {"priority", "N", FIELD(priority), setting_priority, "0",
     .commands = IN(POST) | IN(GRIND) | IN(FACTOR), .help = "higher goes first"},
    {"wait", NULL, FIELD(wait), setting_switch, .commands = IN(POST),
     .help = "wait for the job, and print its solutions"},
    {"b1", "B1", FIELD(b1), setting_b1, .commands = IN(FACTOR),
     .help = "the bound of stage 1, such as 11e6"},
    {"b2", "B2", FIELD(b2), setting_b2, .commands = IN(FACTOR),
     .help = "the bound of stage 2: auto (default), or 0 for none (default with --save)"},
    {"curves", "N", FIELD(curves), setting_whole, .min = 1, .max = ECM_JOB_CURVES_MAX,
     .commands = IN(FACTOR), .help = "how many curves to run on each number"},
    {"digits", "D", FIELD(digits), setting_whole, .min = 1, .max = EFFORT_DIGITS_MAX,
     .commands = IN(FACTOR),
     .help = "stop after factors of so many digits; or choose --b1 and --curves for them"},
    {"done-digits", "D", FIELD(done_digits), setting_whole, .max = EFFORT_DIGITS_MAX - 1,
     .commands = IN(FACTOR), .help = "skip factors of up to so many digits, as searched already"},
    {"first-sigma", "N", FIELD(first_sigma), setting_whole, .min = SIGMA_MIN, .max = SIGMA_MAX,
     .commands = IN(FACTOR), .help = "run the curves 3:N and on (default random)"},
    {"save", "FILE", FIELD(save), setting_text, .commands = IN(FACTOR) | IN(RESIDUES),
     .help = "write the residues to a new file, for `ecm -resume`"},
    {"no-wait", NULL, FIELD(no_wait), setting_switch, .commands = IN(FACTOR),
     .help = "only post the job, and print its id"},
    {0},
};

int main(int argc, char **argv) {
    static const struct program program = {
        "adit",
        "client",
        "Asks a pool how it is, posts jobs to it, and keeps its accounts.",
        commands,
        settings,
        .complete = local_server_complete,
        .summary = "the operator's client of an Adit pool",
        .example = "adit --data pool status --watch\n"
                   "adit --data pool shares --from 15m --csv\n"
                   "adit --data pool factor '2^211-1'\n"
                   "adit --server https://pool:8390 --token-file admin.token workers pause rig1",
    };
    return program_run(&program, &(struct cli_options){0}, argv);
}
