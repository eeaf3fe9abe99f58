// The names that cross the wire: workers', accounts', algorithms' and jobs'.
#pragma once

#include "common/settings.h"
#include "common/text.h"
#include "kernels/algo.h"

enum { WORKER_NAME_MAX = 128, ACCOUNT_NAME_MAX = 64 }; // With their NULs.

// A worker is "host/device" or just "host". Each part begins with a letter or a digit, and goes on
// with those, '.', '_' and '-'. So a name is plain text in any page, log, metric or spreadsheet.
MUST_USE bool worker_name_check(const char *name, struct error *error);

// Like a host's name but with no '.', which in a Stratum login ends the account.
MUST_USE bool account_name_check(const char *name, struct error *error);

MUST_USE bool algo_parse(const char *text, const struct algo **algo, struct error *error);
setting_parser setting_algo; // const struct algo *

MUST_USE bool template_parse(const struct algo *algo, const char *hex, uint8_t *bytes,
                             struct error *error);

// A job's id is a positive number that clients see as opaque text. Text that is no id gives 0.
struct short_text job_id_text(int64_t id);
int64_t job_id_parse(const char *text);

// "main block 7 at height 1094". The number after "block" is always the id that commands take. A
// block that is not stored has none, which is 0.
struct block_name {
    char text[160];
};

struct block_name block_name(const char *upstream, int64_t id, uint64_t height, bool worthless);
