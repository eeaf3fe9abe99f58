// The options of adit-worker, its commands, and the devices that the options name.
#pragma once

#include <limits.h>

#include "common/file.h"
#include "common/program.h"
#include "proto/client.h"
#include "proto/work.h"
#include "worker/commands/commit.h"
#include "worker/device/tuner.h"
#include "worker/state/lease_queue.h"

// GPU numbers, or DEVICE_CPU. Empty for "auto" and for "gpus".
struct device_list {
    int numbers[DEVICES_MAX];
    size_t count;
    bool needs_gpu; // The CPU does not stand in, as that would hide a missing driver.
};

// Best first.
struct server_list {
    char urls[SERVERS_MAX][SERVER_URL_MAX];
    size_t count;
};

struct options {
    struct server_list servers;
    char token_files[PATH_MAX], name[WORKER_NAME_MAX - 16];
    struct trust trust;
    double report_seconds, failover_seconds, hang_seconds, check_seconds;
    double pause_ms, pause_celsius, resume_celsius;
    char health_file[PATH_MAX];
    bool ready;

    struct device_list devices;
    uint64_t threads, block, grid;
    char kernel[32], cache_dir[PATH_MAX - 64];
    double launch_ms;

    const struct algo *algo; // NULL for all, and with `only_ecm`.
    bool only_ecm;           // --algo ecm
    char template_hex[2 * TEMPLATE_MAX + 2], nonce[2 * NONCE_MAX + 2], target[2 * HASH_MAX + 2];
    uint64_t count, stride, bits;
    double seconds;
    bool fast, exact, json;
    struct commit_options commit;
    unsigned log_format;
};

// Whether a worker for a pool takes factoring, and whether it takes any search over nonces.
static inline bool options_factor(const struct options *options) {
    return options->only_ecm || !(options->algo || *options->kernel);
}

static inline bool options_mine(const struct options *options) {
    return !options->only_ecm;
}

command_runner run_supervisor;                    // supervisor.c
command_runner run_device;                        // shift.c
command_runner run_join;                          // join.c
command_runner run_health;                        // health.c
command_runner run_bench;                         // bench.c
command_runner run_tune;                          // setups.c
command_runner run_devices, run_hash, run_search; // tools.c

// ecm/commands.c: what `bench`, `tune` and `devices` do for factoring.

MUST_USE bool ecm_bench(struct device *device, const struct options *options, struct error *error);
MUST_USE bool ecm_tune(struct device *device, const struct options *options, struct error *error);
void ecm_list_widths(struct device *device); // Ends the device's line.

// servers.c

setting_parser setting_servers; // struct server_list

// Checks that the token files and the trust suit the servers.
MUST_USE bool servers_check(const struct options *options, struct error *error);

MUST_USE bool servers_read_token(const struct options *options, size_t server,
                                 char token[TOKEN_MAX], struct error *error);

// Reads a token for each server.
MUST_USE bool servers_read_tokens(const struct options *options,
                                  char tokens[SERVERS_MAX][TOKEN_MAX], struct error *error);

// devices.c

setting_parser setting_devices; // struct device_list

// Settles what "auto" means on this host, and checks that the GPUs named exist.
MUST_USE bool devices_resolve(const struct options *options, struct device_list *list,
                              struct error *error);

// What goes before each device's name, in a worker's.
MUST_USE bool devices_host(const struct options *options, char host[WORKER_NAME_MAX],
                           struct error *error);

MUST_USE struct device *devices_open(const struct options *options, int number,
                                     struct error *error);

// Whether the options call for this algorithm on the device. Unless one is named, they call for
// each of which it can run a kernel, or the kernel that is named.
bool devices_include(struct device *device, const struct options *options, const struct algo *algo);

typedef bool device_visit(struct device *device, const struct options *options,
                          struct error *error);

// Opens and visits each device in turn, until a visit fails.
MUST_USE bool devices_visit(const struct options *options, device_visit *visit,
                            struct error *error);

typedef bool device_task(struct device *device, const struct options *options,
                         const struct algo *algo, struct error *error);

// Runs a task for each algorithm that the options call for, until one fails.
MUST_USE bool devices_each_algo(struct device *device, const struct options *options,
                                device_task *task, struct error *error);

// setups.c. Each leaves the device prepared for the algorithm, with its known answer checked.

// Applies the flags to the setup as it stands, which on a new device is the first kernel that fits.
MUST_USE device_task launch_configs_override;

// Begins with the tuned setup, from the cache or else found now, for as long as patience lasts.
MUST_USE bool launch_configs_tune(struct device *device, const struct options *options,
                                  const struct algo *algo, const struct patience *patience,
                                  struct error *error);

// The same, to the end, unless a kernel is named.
MUST_USE device_task launch_configs_choose;

// The same again, but an algorithm that is neither named nor in the cache is left `untuned`.
MUST_USE bool launch_configs_recall(struct device *device, const struct options *options,
                                    const struct algo *algo, bool *untuned, struct error *error);
