// adit: the operator's client of the REST routes.
#include "proto/job.h"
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
    ACCOUNTS = 1 << 12,
    SET_ACCOUNT = 1 << 13,
    CREATE_TOKEN = 1 << 14,
    TOKENS = 1 << 15,
    CORRECT = 1 << 17,
    PAYOUTS = 1 << 18,
    DUE = 1 << 19,
    PAID = 1 << 20,
    PAYMENTS = 1 << 21,

    RATES = STATUS | WORKERS,
    HISTORY = SHARES | BLOCKS,
    LEDGER = PAYOUTS | PAYMENTS,
};

static bool setting_priority(const struct setting *setting, const char *text, void *field,
                             struct error *error) {
    return real_parse(text, -JOB_PRIORITY_MAX, JOB_PRIORITY_MAX, field, error);
}

#define FIELD(member) SETTING_FIELD(struct options, member)

static const struct setting settings[] = {
    {"server", "URL", FIELD(server), setting_server_url, "http://127.0.0.1:8390",
     .help = "the pool"},
    {"token-file", "FILE", FIELD(token_file), setting_text,
     .help = "a file that holds the admin token"},
    {"data", "DIR", FIELD(data), setting_text, .help = "use the admin token in this data folder"},
    {"json", NULL, FIELD(json), setting_switch, .help = "print JSON in place of a table"},
    {"algo", "NAME", FIELD(algo), setting_text, .commands = RATES | HISTORY | POST,
     .help = "the algorithm"},
    {"window", "S", FIELD(window), setting_text, .commands = RATES,
     .help = "the seconds that rates cover (default 600)"},
    {"worker", "NAME", FIELD(worker), setting_text, .commands = WORKERS | HISTORY,
     .help = "only this worker's"},
    {"host", "NAME", FIELD(host), setting_text, .commands = WORKERS | HISTORY,
     .help = "only this host's"},
    {"account", "NAME", FIELD(account), setting_text,
     .commands = WORKERS | HISTORY | LEDGER | DUE | TOKENS | CREATE_TOKEN,
     .help = "this account's"},
    {"from", "TIME", FIELD(from), setting_text, .commands = HISTORY | LEDGER,
     .help = "only from this time on"},
    {"to", "TIME", FIELD(to), setting_text, .commands = HISTORY | LEDGER,
     .help = "only before this time"},
    {"job", "JOB", FIELD(job), setting_text, .commands = SHARES, .help = "only this job's"},
    {"state", "STATE", FIELD(state), setting_text, .commands = JOBS | BLOCKS | PAYOUTS,
     .help = "only those in this state"},
    {"limit", "N", FIELD(limit), setting_whole, .min = 1, .max = 1000000,
     .commands = HISTORY | JOBS | LEDGER,
     .help = "how many (default 20; all payouts as JSON or CSV)"},
    {"block", "BLOCK", FIELD(block), setting_text, .commands = PAYOUTS,
     .help = "only this block's"},
    {"csv", NULL, FIELD(csv), setting_switch, .commands = PAYOUTS | DUE,
     .help = "print CSV in place of a table"},
    {"chain", "NAME", FIELD(chain), setting_text,
     .commands = ACCOUNTS | SET_ACCOUNT | CREATE_TOKEN | LEDGER | DUE | PAID,
     .help = "quantus or devnet; an address or a payment is for quantus by default"},
    {"address", "ADDRESS", FIELD(address), setting_text, .commands = SET_ACCOUNT | CREATE_TOKEN,
     .help = "where the account is to be paid"},
    {"reward", "UNITS", FIELD(amount), setting_text, .commands = CORRECT, .required = CORRECT,
     .help = "in base units; 1 QTC is 1000000000000"},
    {"amount", "UNITS", FIELD(amount), setting_text, .commands = PAID, .required = PAID,
     .help = "in base units, as `adit payouts due` gave it"},
    {"reference", "TEXT", FIELD(reference), setting_text, .commands = PAID, .required = PAID,
     .help = "what tells this payment from any other, such as its transaction"},
    {"template", "HEX", FIELD(template_hex), setting_text, .commands = POST, .required = POST,
     .help = "what is hashed with each nonce"},
    {"difficulty", "N", FIELD(difficulty), setting_text, .commands = POST, .required = POST,
     .help = "expected hashes per solution"},
    {"start", "HEX", FIELD(start), setting_text, .commands = POST,
     .help = "the first nonce (default zero)"},
    {"count", "N", FIELD(count), setting_whole, .min = 1, .max = RANGE_MAX, .commands = POST,
     .help = "how many nonces to search at most"},
    {"stop", "RULE", FIELD(stop), setting_text, .commands = POST,
     .help = "find the first solution (default), the lowest, or all"},
    {"priority", "N", FIELD(priority), setting_priority, "0", .commands = POST,
     .help = "higher goes first"},
    {"wait", NULL, FIELD(wait), setting_switch, .commands = POST,
     .help = "wait for the job, and print its solutions"},
    {0},
};

int main(int argc, char **argv) {
    static const struct program program = {
        "adit", "client", "Asks a pool how it is, posts jobs to it, and keeps its accounts.",
        commands, settings};
    return program_run(&program, &(struct options){0}, argv);
}
