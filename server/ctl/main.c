// adit: the operator's client of the REST routes.
#include "proto/alert.h"
#include "proto/ecm/order.h"
#include "proto/job.h"
#include "proto/ledger.h"
#include "server/ctl/commands.h"

static const struct command commands[] = {
    {"status", NULL, show_status, "the pool's hashrate, shares and blocks"},
    {"workers", NULL, list_workers, "each worker's hashrate and duty cycle"},
    {"shares", NULL, list_shares, "the latest shares"},
    {"blocks", NULL, list_blocks, "the latest blocks"},
    {"jobs", NULL, list_jobs, "the latest posted jobs"},
    {"jobs list", NULL, list_jobs, NULL},
    {"jobs post", NULL, post_job, "post a job, and print its id"},
    {"jobs show", "JOB", show_job, "a job and its solutions"},
    {"jobs follow", "JOB", follow_job, "wait for a job, showing its progress"},
    {"jobs wait", "JOB", wait_for_job, "wait for a job; fails if it is cancelled"},
    {"jobs cancel", "JOB", cancel_job, "stop a job, keeping what it has found"},
    {"upstreams", NULL, list_upstreams, "each upstream's state, and which is mined"},
    {"accounts", NULL, list_accounts, "the accounts and their addresses"},
    {"accounts set", "ACCOUNT", set_account, "make an account, or set its address"},
    {"token create", NULL, create_token, "make a token for an account, and print it"},
    {"token list", NULL, list_tokens, "the tokens that have been made"},
    {"token revoke", "ID", revoke_token, "end a token now"},
    {"blocks correct", "BLOCK", correct_reward, "set a block's reward"},
    {"payouts", NULL, list_payouts, "each account's part of each final block"},
    {"payouts due", NULL, list_balances, "what each account is owed"},
    {"payouts paid", "ACCOUNT", mark_paid, "record a payment that you have made"},
    {"payments", NULL, list_payments, "the latest payments"},
    {"workers pause", "NAME", pause_workers, "stop a worker, or a whole host, now"},
    {"workers drain", "NAME", drain_workers,
     "the same, once it has finished its part of any posted job"},
    {"workers resume", "NAME", resume_workers, "let it work again"},
    {"backup", "FILE", back_up, "copy the running pool's database"},
    {"alerts", NULL, list_alerts, "the latest alerts"},
    {"alerts test", NULL, test_alert, "have the server send its webhook a test"},
    {"grind", NULL, grind, "print the nonce that a STARK prover needs"},
    {"proof", "SHARE", fetch_proofs, "print the proofs that statements pay for a share"},
    {"verify", "FILE", verify_proofs, "check those, with no server"},
    {"factor", "NUMBER|FILE", factor, "run ECM curves on a number, a file of them, or - for input"},
    {"jobs residues", "JOB", fetch_residues, "print a factoring job's curves, for `ecm -resume`"},
    {0},
};

// Bits for the commands above, in their order.
enum {
    STATUS = 1 << 0,
    WORKERS = 1 << 1,
    SHARES = 1 << 2,
    BLOCKS = 1 << 3,
    JOBS = 3 << 4,
    POST = 1 << 6,
    UPSTREAMS = 1 << 11,
    ACCOUNTS = 1 << 12,
    SET_ACCOUNT = 1 << 13,
    CREATE_TOKEN = 1 << 14,
    TOKENS = 1 << 15,
    CORRECT = 1 << 17,
    PAYOUTS = 1 << 18,
    DUE = 1 << 19,
    PAID = 1 << 20,
    PAYMENTS = 1 << 21,
    ALERTS = 1 << 26,
    GRIND = 1 << 28,
    PROOF = 1 << 29,
    VERIFY = 1 << 30,

    RATES = STATUS | WORKERS,
    HISTORY = SHARES | BLOCKS,
    LEDGER = PAYOUTS | PAYMENTS,
    DATED = HISTORY | LEDGER | ALERTS,
    LISTS = DATED | WORKERS | JOBS | UPSTREAMS | ACCOUNTS | TOKENS | DUE,
};

// These are past what an enum holds.
#define FACTOR (UINT64_C(1) << 31)
#define RESIDUES (UINT64_C(1) << 32)

static bool setting_b1(const struct setting *setting, const char *text, void *field,
                       struct error *error) {
    return number_parse_b1(text, field, error);
}

static bool setting_priority(const struct setting *setting, const char *text, void *field,
                             struct error *error) {
    return real_parse(text, -JOB_PRIORITY_MAX, JOB_PRIORITY_MAX, field, error);
}

// Of all the lists, for completion.
static const char *const states[] = {"open",      "ended",     "running", "done",     "cancelled",
                                     "submitted", "confirmed", "final",   "orphaned", "due",
                                     "paid",      "fee",       NULL};

static const char *const stops[] = {"first", "lowest", "all", "factored", NULL};

#define FIELD(member) SETTING_FIELD(struct options, member)

static const struct setting settings[] = {
    {"server", "URL", FIELD(server), setting_server_url, "http://127.0.0.1:8390",
     .help = "the pool"},
    {"token-file", "FILE", FIELD(token_file), setting_text,
     .help = "a file that holds an admin or a read token"},
    {"data", "DIR", FIELD(data), setting_text, .help = "use the admin token in this data folder"},
    {"ca-file", "FILE", FIELD(trust.ca_file), setting_text,
     .help = "for https, trust the authorities in this file"},
    {"pin", "sha256//...", FIELD(trust.pin), setting_key_pin,
     .help = "for https, trust this key, which the server logs"},
    {"json", NULL, FIELD(json), setting_switch, .help = "print JSON in place of a table"},
    LOG_FORMAT_SETTING(FIELD(log_format)),
    {"watch", NULL, FIELD(watch), setting_switch, .commands = STATUS,
     .help = "keep it up to date, until Ctrl-C"},
    {"algo", "NAME", FIELD(algo), setting_text, .commands = RATES | HISTORY | POST,
     .help = "the algorithm"},
    {"window", "S", FIELD(window), setting_text, .commands = RATES,
     .help = "the time that rates cover, in seconds or as in 1h (default 600)"},
    {"worker", "NAME", FIELD(worker), setting_text, .commands = WORKERS | HISTORY | ALERTS,
     .help = "only this worker's"},
    {"host", "NAME", FIELD(host), setting_text, .commands = WORKERS | HISTORY,
     .help = "only this host's"},
    {"account", "NAME", FIELD(account), setting_text,
     .commands = WORKERS | HISTORY | LEDGER | DUE | TOKENS | CREATE_TOKEN,
     .help = "this account's"},
    {"from", "TIME", FIELD(from), setting_text, .commands = DATED,
     .help = "only from this time on: a date, RFC 3339, or an age such as 15m"},
    {"to", "TIME", FIELD(to), setting_text, .commands = DATED, .help = "only before this time"},
    {"job", "JOB", FIELD(job), setting_text, .commands = SHARES, .help = "only this job's"},
    {"kind", "KINDS", FIELD(kind), setting_text, .choices = alert_kind_names, .commands = ALERTS,
     .help = "only these kinds, with commas between them"},
    {"state", "STATE", FIELD(state), setting_text, .choices = states,
     .commands = JOBS | BLOCKS | PAYOUTS | ALERTS, .help = "only those in this state"},
    {"limit", "N", FIELD(limit), setting_whole, .min = 1, .max = 1000000, .commands = DATED | JOBS,
     .help = "how many (default 20; all as CSV, and all payouts as JSON)"},
    {"block", "BLOCK", FIELD(block), setting_text, .commands = PAYOUTS | PROOF,
     .help = "only this block's"},
    {"root", "HEX", FIELD(root), setting_text, .commands = VERIFY,
     .help = "the statement's root, as the pool published it"},
    {"csv", NULL, FIELD(csv), setting_switch, .commands = LISTS,
     .help = "print CSV in place of a table"},
    {"chain", "NAME", FIELD(chain), setting_text,
     .commands = ACCOUNTS | SET_ACCOUNT | CREATE_TOKEN | LEDGER | DUE | PAID,
     .help = "quantus, sia, quark or devnet; an address or a payment is for the pool's by default"},
    {"role", "ROLE", FIELD(role), setting_text, .choices = role_names, .commands = CREATE_TOKEN,
     .help = "worker (default), read or admin"},
    {"address", "ADDRESS", FIELD(address), setting_text, .commands = SET_ACCOUNT | CREATE_TOKEN,
     .help = "where the account is to be paid"},
    {"reward", "UNITS", FIELD(amount), setting_text, .commands = CORRECT, .required = CORRECT,
     .help = "in base units; 1 QTC is 1000000000000"},
    {"amount", "UNITS", FIELD(amount), setting_text, .commands = PAID, .required = PAID,
     .help = "in base units, as `adit payouts due` gave it"},
    {"reference", "TEXT", FIELD(reference), setting_text, .commands = PAID, .required = PAID,
     .help = "what tells this payment from any other, such as its transaction"},
    {"template", "HEX", FIELD(template_hex), setting_text, .commands = POST | GRIND,
     .required = POST, .help = "what is hashed with each nonce"},
    {"difficulty", "N", FIELD(difficulty), setting_text, .commands = POST, .required = POST,
     .help = "expected hashes per solution"},
    {"seed", "HEX", FIELD(seed), setting_text, .commands = GRIND,
     .help = "the prover's seed, in the bytes that it writes"},
    {"rule", "NAME", FIELD(rule), setting_text, .commands = GRIND,
     .help = "whose seed it is: lambda_vm (default), winterfell or plonky3"},
    {"bits", "N", FIELD(bits), setting_whole, .min = 1, .max = 64, .commands = GRIND,
     .required = GRIND, .help = "how many bits of the hash must be zero"},
    {"start", "HEX", FIELD(start), setting_text, .commands = POST | GRIND,
     .help = "the first nonce (default zero, or the rule's)"},
    {"count", "N", FIELD(count), setting_whole, .min = 1, .max = RANGE_MAX,
     .commands = POST | GRIND, .help = "how many nonces to search at most"},
    {"stop", "RULE", FIELD(stop), setting_text, .choices = stops, .commands = POST | GRIND | FACTOR,
     .help = "first (default), lowest (default for grind), all, or factored (default for factor)"},
    {"priority", "N", FIELD(priority), setting_priority, "0", .commands = POST | GRIND | FACTOR,
     .help = "higher goes first"},
    {"wait", NULL, FIELD(wait), setting_switch, .commands = POST,
     .help = "wait for the job, and print its solutions"},
    {"b1", "B1", FIELD(b1), setting_b1, .commands = FACTOR,
     .help = "the bound of stage 1, such as 11e6"},
    {"curves", "N", FIELD(curves), setting_whole, .min = 1, .max = ORDER_CURVES_MAX,
     .commands = FACTOR, .help = "how many curves to run on each number"},
    {"digits", "D", FIELD(digits), setting_whole, .min = 1, .max = EFFORT_DIGITS_MAX,
     .commands = FACTOR, .help = "choose --b1 and --curves for factors of so many digits"},
    {"first-sigma", "N", FIELD(first_sigma), setting_whole, .min = SIGMA_MIN, .max = SIGMA_MAX,
     .commands = FACTOR, .help = "run the curves 3:N and on (default random)"},
    {"save", "FILE", FIELD(save), setting_text, .commands = FACTOR | RESIDUES,
     .help = "write the residues to a new file, for `ecm -resume`"},
    {"no-wait", NULL, FIELD(no_wait), setting_switch, .commands = FACTOR,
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
        .summary = "the operator's client of an Adit pool",
        .example = "adit --data pool status --watch\n"
                   "adit --data pool shares --from 15m --csv\n"
                   "adit --server https://pool:8390 --token-file admin.token workers pause rig1",
    };
    return program_run(&program, &(struct options){0}, argv);
}
