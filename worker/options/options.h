// The options of adit-worker, as commands/main.c parses them.
#pragma once

#include <limits.h>

#include "common/file.h"
#include "common/program.h"
#include "proto/client.h"
#include "proto/work.h"
#include "worker/options/device_choice.h"
#include "worker/options/power_options.h"

enum { SERVERS_MAX = 8 };

// Best first.
struct server_list {
    char urls[SERVERS_MAX][SERVER_URL_MAX];
    size_t count;
};

// Columns first to first + count - 1. Both are 0 for all.
struct column_range {
    uint64_t first, count;
};

// Those of `adit-worker commit` alone.
struct commit_options {
    uint64_t rows, columns; // 0 if not given.
    unsigned layout, leaf;  // Indexes into the names of commit_options.h.
    bool ext3;
    struct column_range range;
};

struct worker_options {
    struct server_list servers;
    char token_files[PATH_MAX], name[WORKER_NAME_MAX - 16];
    struct trust trust;
    double report_seconds, failover_seconds, hang_seconds, check_seconds;
    double pause_ms, pause_celsius, resume_celsius;
    char health_file[PATH_MAX];
    bool ready;

    struct device_choice devices;
    uint64_t threads, block, grid;
    char kernel[32], cache_dir[PATH_MAX - 64];
    double launch_ms;
    struct power_options power;

    const struct algo *algo; // NULL for all algorithms, and for --algo ecm.
    bool only_ecm;           // --algo ecm
    char template_hex[2 * TEMPLATE_MAX + 2], nonce[2 * NONCE_MAX + 2], target[2 * HASH_MAX + 2];
    uint64_t count, stride, bits, b2;
    double seconds;
    bool fast, exact, json, report;
    struct commit_options commit;
    unsigned log_format;
};

// Whether the worker offers its pool ECM, and whether it offers any search over nonces.
static inline bool options_factor(const struct worker_options *options) {
    return options->only_ecm || !(options->algo || *options->kernel);
}

static inline bool options_mine(const struct worker_options *options) {
    return !options->only_ecm;
}
