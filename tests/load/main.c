// adit-load: sends a pool valid claims as fast as it takes them, and prints what came of it.
#include <limits.h>
#include <math.h>
#include <time.h>

#include "common/program.h"
#include "server/net/listen_socket.h"
#include "tests/load/load.h"

struct options {
    struct load_plan plan;
    char token_file[PATH_MAX];
};

#define PLAN(member) SETTING_FIELD(struct options, plan.member)

static const struct setting settings[] = {
    {"server", "HOST:PORT", PLAN(server), setting_address, .required = 1,
     .help = "a pool with --share-difficulty 1, whose job does not change"},
    {"token-file", "FILE", SETTING_FIELD(struct options, token_file), setting_text, .required = 1,
     .help = "a file that holds a worker's token"},
    {"echo", "HOST:PORT", PLAN(echo), setting_address,
     .help = "send the same claims to adit-echo instead"},
    {"algo", "NAME", PLAN(algo), setting_algo, "qpow", .help = "what the pool mines"},
    {"connections", "N", PLAN(connections), setting_whole, "200", 1, 60000,
     .help = "each is a worker, with a lease of its own"},
    {"claims", "N", PLAN(claims), setting_whole, "1", 1, CLAIMS_MAX, .help = "in each request"},
    {"seconds", "S", PLAN(seconds), setting_real, "5", 0, 86400, .help = "how long to send for"},
    {"pace", "N", PLAN(pace), setting_real, "0", 0, 10000000,
     .help = "the most requests a second from all together; 0 for no limit"},
    {0},
};

static void put_rounded(cJSON *object, const char *key, double value) {
    cJSON_AddNumberToObject(object, key, round(1000 * value) / 1000);
}

static void print_tally(const struct load_tally *tally) {
    cJSON *json = cJSON_CreateObject();
    double requests = (double)tally->latency.count;
    put_rounded(json, "seconds", tally->seconds);
    put_rounded(json, "cpu_seconds", (double)clock() / CLOCKS_PER_SEC);
    put_rounded(json, "requests", requests);
    put_rounded(json, "requests_per_second", requests / tally->seconds);
    put_rounded(json, "accepted_per_second",
                (double)tally->statuses[CLAIM_ACCEPTED] / tally->seconds);
    put_rounded(json, "unavailable", (double)tally->unavailable);
    cJSON *claims = cJSON_AddObjectToObject(json, "claims");
    for (int status = 0; status < CLAIM_STATUSES; status++)
        put_rounded(claims, claim_status_names[status], (double)tally->statuses[status]);
    cJSON *latency = cJSON_AddObjectToObject(json, "latency_ms");
    put_rounded(latency, "p50", 1000 * latency_quantile(&tally->latency, 0.5));
    put_rounded(latency, "p90", 1000 * latency_quantile(&tally->latency, 0.9));
    put_rounded(latency, "p99", 1000 * latency_quantile(&tally->latency, 0.99));
    put_rounded(latency, "max", 1000 * latency_quantile(&tally->latency, 1));
    json_print_line(json);
    cJSON_Delete(json);
}

static bool run(const struct invocation *invocation, struct error *error) {
    const struct options *options = invocation->options;
    struct load_plan plan = options->plan;
    struct load_tally tally = {0};
    if (plan.connections > connection_limit())
        return fail(error, "the descriptor limit leaves room for %u connections",
                    connection_limit());
    if (!file_read_token(options->token_file, plan.token, error) || !load_run(&plan, &tally, error))
        return false;
    print_tally(&tally);
    return true;
}

int main(int argc, char **argv) {
    static const struct command commands[] = {{"", NULL, run, NULL}, {0}};
    static const struct program program = {
        .name = "adit-load",
        .section = "client",
        .help = "Sends a pool valid claims, checks every answer, and prints a line of JSON.",
        .commands = commands,
        .settings = settings,
    };
    return program_run(&program, &(struct options){0}, argv);
}
