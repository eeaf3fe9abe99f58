// The options of `adit`, which the table of settings in main.c fills.
#pragma once

#include <limits.h>

#include "common/program.h"
#include "proto/client.h"
#include "proto/names.h"

// Text that the server checks is passed on as it was typed.
struct cli_options {
    char server[SERVER_URL_MAX], token_file[PATH_MAX], data[PATH_MAX - 32];
    struct trust trust;
    bool json, csv, wait, watch;
    unsigned log_format;
    char algo[32], worker[WORKER_NAME_MAX], host[WORKER_NAME_MAX], account[WORKER_NAME_MAX];
    char from[64], to[64], job[64], state[32], kind[256], window[32], by[32];
    uint64_t limit; // 0 if it was not given.
    char role[32], chain[32], block[32], address[256], amount[96], reference[256];
    char reason[256], time[64], batch[PATH_MAX], id[32];
    bool overpay, take_over, ephemeral;
    uint64_t keep; // 0 if it was not given.
    char template_hex[2 * TEMPLATE_MAX + 1], start[2 * NONCE_MAX + 1], difficulty[200], stop[32];
    char rule[32], seed[2 * SEED_MAX + 1], root[128];
    uint64_t count, bits;
    double priority;
    uint64_t b1, curves, digits, done_digits, first_sigma; // Each is 0 if it was not given.
    char b2[32], save[PATH_MAX];
    bool no_wait;
    unsigned webhook_format;
};
