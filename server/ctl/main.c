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
    {0},
};

// Bits for the commands above, in their order.
enum { STATUS = 1, WORKERS = 2, SHARES = 4, BLOCKS = 8, JOBS = 16 | 32, POST = 64 };
enum { RATES = STATUS | WORKERS, HISTORY = SHARES | BLOCKS };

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
    {"account", "NAME", FIELD(account), setting_text, .commands = WORKERS | HISTORY,
     .help = "only this account's"},
    {"from", "TIME", FIELD(from), setting_text, .commands = HISTORY,
     .help = "only from this time on"},
    {"to", "TIME", FIELD(to), setting_text, .commands = HISTORY, .help = "only before this time"},
    {"job", "JOB", FIELD(job), setting_text, .commands = SHARES, .help = "only this job's"},
    {"state", "STATE", FIELD(state), setting_text, .commands = JOBS,
     .help = "only those running, done or cancelled"},
    {"limit", "N", FIELD(limit), setting_whole, "20", 1, 1000000, .commands = HISTORY | JOBS,
     .help = "how many"},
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
        "adit", "client", "Asks a pool how it is, and posts jobs to it.", commands, settings};
    return program_run(&program, &(struct options){0}, argv);
}
