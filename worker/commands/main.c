// adit-worker: searches for a pool, or for its own command line.
#include <string.h>

#include "common/memory.h"
#include "kernels/ecm/widths.h"
#include "worker/commands/commands.h"
#include "worker/commands/power.h"
#include "worker/commands/speed_result.h"
#include "worker/options/commit_options.h"
#include "worker/options/devices.h"
#include "worker/options/servers.h"
#include "worker/process/device_process.h"
#include "worker/supervisor/health.h"

static const struct command commands[] = {
    {"", NULL, run_work, NULL},
    {"device", NULL, run_device, NULL}, // What the supervisor starts.
    {"devices", NULL, run_devices, "list the devices, and the kernels that each can run"},
    {"hash", NULL, run_hash, "print one hash, from portable C"},
    {"search", NULL, run_search, "print the offset of every nonce in a range that meets a target"},
    {"bench", NULL, run_bench, "measure each device's speed"},
    {"tune", NULL, run_tune, "find each device's fastest setup again, and keep it"},
    {"commit", "FILE", run_commit, "print the RPX256 Merkle root of raw 64-bit words or a .npy"},
    {"join", NULL, run_join, "make this host's service work for a pool; the token is the input"},
    {"health", NULL, run_health, "say how a running worker is, and fail if it is not running"},
    {"status", NULL, run_status, "show each device's rate, heat and shares, from a running worker"},
    {"power", NULL, run_power, "hold the cards' power settings until stopped, without mining"},
    {"power-guard", "UUID", run_power_guard, NULL}, // What a holder of settings starts.
    {0},
};

// Bits for the commands above, in their order.
enum { POOL = 1 | 2, DEVICES = 4, HASH = 8, SEARCH = 16, BENCH = 32, TUNE = 64, COMMIT = 128 };
enum { JOIN = 256, HEALTH = 512, STATUS = 1024 };
enum { POWER = 2048, GUARD = 4096, SETTING_CARDS = POOL | BENCH | TUNE | POWER };
enum { LAUNCHING = POOL | SEARCH | BENCH, CALLING = POOL | JOIN };

enum { BENCH_SECONDS = 5 };

#define REPORT_SECONDS 0.25

static bool setting_host(const struct setting *setting, const char *text, void *field,
                         struct error *error) {
    if (strchr(text, '/') || !worker_name_check(text, error))
        return fail(error,
                    "must be letters, digits, '.', '_' or '-', beginning with a letter or digit");
    return setting_text(setting, text, field, error);
}

static bool setting_seconds(const struct setting *setting, const char *text, void *field,
                            struct error *error) {
    return real_parse(text, 0.01, 86400, field, error);
}

// --algo takes "ecm" too, though ECM is not in the table of algorithms.
static bool setting_work(const struct setting *setting, const char *text, void *field,
                         struct error *error) {
    struct worker_options *options = CONTAINER_OF(field, struct worker_options, algo);
    options->algo = NULL;
    options->only_ecm = strcasecmp(text, "ecm") == 0;
    return options->only_ecm || setting_algo(setting, text, field, error) ||
           fail(error, "%s, or ecm for factoring", error->message);
}

#define FIELD(member) SETTING_FIELD(struct worker_options, member)

static const struct setting settings[] = {
    {"server", "URL", FIELD(servers), setting_servers, .commands = CALLING, .required = CALLING,
     .help = "the pool to work for, or several with commas between them, best first"},
    {"token-file", "FILE", FIELD(token_files), setting_text, .commands = CALLING, .required = POOL,
     .help = "a file that holds the pool's worker token, or one for each server",
     .secret_variable = "ADIT_TOKEN"},
    {"ca-file", "FILE", FIELD(trust.ca_file), setting_text, .commands = CALLING,
     .help = "for https, the authorities to trust in place of the system's"},
    {"pin", "sha256//KEY", FIELD(trust.pin), setting_key_pin, .commands = CALLING,
     .help = "for https, trust only the server with this public key"},
    {"failover-seconds", "S", FIELD(failover_seconds), setting_real, "15", 1, 3600,
     .commands = POOL,
     .help = "how long a server may be down or have no work before the next is tried"},
    {"name", "HOST", FIELD(name), setting_host, .commands = CALLING | STATUS,
     .help = "workers are named HOST/gpu0 or HOST/cpu (default this host's name)"},
    {"report-seconds", "S", FIELD(report_seconds), setting_real, "5", 1, 15, .commands = POOL,
     .help = "the time between reports"},
    {"hang-seconds", "S", FIELD(hang_seconds), setting_real, "30", 2, 86400,
     .commands = POOL | BENCH,
     .help = "restart a device's process after this long without progress"},
    {"check-seconds", "S", FIELD(check_seconds), setting_real, "10", 1, 86400, .commands = POOL,
     .help = "the time between the known answers that a working device is given"},
    {"pause-celsius", "C", FIELD(pause_celsius), setting_real, .min = 30, .max = 150,
     .commands = POOL, .help = "rest a GPU that is this hot (default just below its own slowdown)"},
    {"resume-celsius", "C", FIELD(resume_celsius), setting_real, .min = 20, .max = 150,
     .commands = POOL, .help = "until it is this cool (default 10 below --pause-celsius)"},
    {"health-file", "FILE", FIELD(health_file), setting_text, .commands = POOL | HEALTH,
     .required = HEALTH, .help = "where a running worker says how it is, for probes"},
    {"ready", NULL, FIELD(ready), setting_switch, .commands = HEALTH,
     .help = "also fail until a pool has admitted one of its devices, and while it refuses them"},
    {"devices", "LIST", FIELD(devices), setting_devices,
     .commands = LAUNCHING | TUNE | COMMIT | POWER | JOIN,
     .help = "GPU numbers, PCI addresses or UUIDs; cpu; gpus for all; auto for all, or with no "
             "card the CPU (default auto)"},
    {"threads", "N", FIELD(threads), setting_whole, .min = 1, .max = 4096,
     .commands = LAUNCHING | DEVICES | TUNE | COMMIT,
     .help = "CPU threads (default one per processor)"},
    {"kernel", "NAME", FIELD(kernel), setting_text, .commands = LAUNCHING,
     .help = "skip tuning, and use this kernel; 'adit-worker devices' lists them"},
    {"block", "N", FIELD(block), setting_whole, .min = 32, .max = 1024, .commands = LAUNCHING,
     .help = "threads in a GPU block, in place of the tuned number"},
    {"grid", "N", FIELD(grid), setting_whole, .min = 1, .max = UINT16_MAX, .commands = LAUNCHING,
     .help = "blocks in a GPU launch, in place of the tuned number"},
    {"launch-ms", "MS", FIELD(launch_ms), setting_real, .min = 1, .max = 10, .commands = LAUNCHING,
     .help = "the length of a launch, in place of the tuned one"},
    {"pause-ms", "MS", FIELD(pause_ms), setting_real, .max = 1000, .commands = POOL,
     .help = "rest after each launch, to keep a desktop responsive"},
    {"cache-dir", "DIR", FIELD(cache_dir), setting_text,
     .commands = LAUNCHING | DEVICES | TUNE | COMMIT | POWER,
     .help = "where tuning, checkpoints and the cards' names are kept (default ~/.cache/adit)"},
    {"power-limit", "W", FIELD(power.by_kind[POWER_LIMIT]), setting_watts,
     .commands = SETTING_CARDS,
     .help = "limit the cards' watts until the end: all, or single ones, as in 220,gpu1=180"},
    {"core-clock", "MHZ", FIELD(power.by_kind[POWER_CORE_CLOCK]), setting_mhz,
     .commands = SETTING_CARDS, .help = "lock the cards' core clocks, likewise"},
    {"memory-clock", "MHZ", FIELD(power.by_kind[POWER_MEMORY_CLOCK]), setting_mhz,
     .commands = SETTING_CARDS, .help = "lock the cards' memory clocks, likewise"},
    {"power-dir", "DIR", FIELD(power.folder), setting_text, POWER_FOLDER,
     .commands = SETTING_CARDS | GUARD,
     .help = "where the cards' former settings are kept, to be put back after a crash"},
    {"for", "GOAL", FIELD(power.goal), setting_choice, "speed", .choices = tuning_goal_names,
     .commands = TUNE,
     .help = "speed, or efficiency to find the clocks with the most hashes per joule"},
    {"algo", "NAME", FIELD(algo), setting_work, .commands = LAUNCHING | HASH | TUNE,
     .required = HASH | SEARCH, .help = "use only this algorithm; ecm is factoring"},
    {"bits", "N", FIELD(bits), setting_whole, .min = 2, .max = ECM_BITS_MAX,
     .commands = BENCH | TUNE, .help = "with --algo ecm, only numbers of this size"},
    {"b2", "B2", FIELD(b2), setting_whole, .max = ECM_B2_MAX, .commands = BENCH,
     .help = "with --algo ecm, run stage 2 as well, up to this bound, such as 5e6"},
    {"template", "HEX", FIELD(template_hex), setting_text, .commands = HASH | SEARCH,
     .required = HASH | SEARCH, .help = "what is hashed with the nonce"},
    {"nonce", "HEX", FIELD(nonce), setting_text, .commands = HASH, .required = HASH,
     .help = "the nonce, big-endian"},
    {"start", "HEX", FIELD(nonce), setting_text, .commands = SEARCH, .required = SEARCH,
     .help = "the first nonce, big-endian"},
    {"count", "N", FIELD(count), setting_whole, .max = RANGE_MAX, .commands = SEARCH,
     .required = SEARCH, .help = "how many nonces"},
    {"stride", "N", FIELD(stride), setting_whole, .min = 1, .max = UINT64_MAX,
     .commands = SEARCH | COMMIT,
     .help = "the step between nonces (default 1), or in words between columns or rows"},
    {"rows", "N", FIELD(commit.rows), setting_whole, .min = 1, .max = UINT64_MAX,
     .commands = COMMIT, .help = "the matrix's rows: a power of two; a .npy file needs none"},
    {"columns", "C", FIELD(commit.columns), setting_whole, .min = 1, .max = UINT64_MAX,
     .commands = COMMIT, .help = "the matrix's columns, likewise"},
    {"layout", "NAME", FIELD(commit.layout), setting_choice, "auto", .choices = commit_layout_names,
     .commands = COMMIT,
     .help = "column-major; row-major; fri for one column of ext3 values in order; auto for a "
             ".npy file's order, or else column-major"},
    {"leaf", "NAME", FIELD(commit.leaf), setting_choice, "pair", .choices = commit_leaf_names,
     .commands = COMMIT, .help = "pair for two rows in each leaf, or row for one"},
    {"ext3", NULL, FIELD(commit.ext3), setting_switch, .commands = COMMIT,
     .help = "each value is three words"},
    {"column-range", "A:B", FIELD(commit.range), setting_column_range, .commands = COMMIT,
     .help = "hash only columns A to B - 1, counted from 0"},
    {"target", "HEX", FIELD(target), setting_text, .commands = SEARCH, .required = SEARCH,
     .help = "the target, big-endian"},
    {"fast", NULL, FIELD(fast), setting_switch, .commands = SEARCH,
     .help = "use the mining kernels, which may miss some solutions"},
    {"seconds", "S", FIELD(seconds), setting_seconds, .commands = BENCH | TUNE,
     .help =
         "how long to measure each algorithm or clock (default 5), or config of a report (0.25)"},
    {"report", NULL, FIELD(report), setting_switch, .commands = BENCH,
     .help = "test and time every kernel, and write the results to adit-report.json"},
    {"exact", NULL, FIELD(exact), setting_switch, .commands = BENCH,
     .help = "measure the exact kernels, which posted jobs use"},
    {"json", NULL, FIELD(json), setting_switch, .commands = BENCH | STATUS,
     .help = "print one JSON object a line"},
    LOG_FORMAT_SETTING(FIELD(log_format)),
    {0},
};

static bool complete(void *filled, struct error *error) {
    struct worker_options *options = filled;
    if (options->pause_celsius > 0 && options->resume_celsius >= options->pause_celsius)
        return fail(error, "--resume-celsius must be below --pause-celsius, which is %g",
                    options->pause_celsius);
    if (options->seconds == 0)
        options->seconds = options->report ? REPORT_SECONDS : BENCH_SECONDS;
    if (options->report &&
        (options->exact || options->block || options->grid || options->launch_ms > 0))
        return fail(error, "--report runs both forms at every block size, so it takes no --exact, "
                           "--block, --grid or --launch-ms");
    if (options->report && power_options_any(&options->power))
        return fail(error, "--report makes no power settings: hold them with 'adit-worker power'");
    if ((options->bits || options->b2) && !options->only_ecm)
        return fail(error, "--%s is only for --algo ecm", options->bits ? "bits" : "b2");
    if (options->b2 && options->b2 <= SPEED_RESULT_B1)
        return fail(error, "--b2 must be 0, or above the benchmark's B1 of %d", SPEED_RESULT_B1);
    if (options->b2 && options->report)
        return fail(error, "--report measures only stage 1, so it takes no --b2");
    if (options->only_ecm && *options->nonce)
        return fail(error, "ecm has no nonces: 'adit factor' runs its curves");
    return servers_complete(options, error);
}

int main(int argc, char **argv) {
    static const struct program program = {
        "adit-worker",
        "worker",
        "With no command, works for a pool on each of this host's devices.",
        commands,
        settings,
        .complete = complete,
        .summary = "search nonces on this host's GPUs or CPU, for an Adit pool",
        .example = "sudo adit-worker join --server pool:8390 --pin sha256//KEY < worker.token\n"
                   "adit-worker --server pool:8390 --pin sha256//KEY --token-file worker.token\n"
                   "adit-worker bench --algo qpow\n"
                   "adit-worker bench --report",
        .reads_environment = true,
    };
    return program_run(&program, &(struct worker_options){0}, argv);
}
