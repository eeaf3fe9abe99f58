// A batch of payments, and the file in which the chain's own wallet takes it.
#pragma once

#include "proto/coin.h"
#include "proto/job.h"
#include "proto/names.h"
#include "proto/stamp.h"

// Other Quantus pools send up to this many transfers in one transaction.
enum { BATCH_LINES_MAX = 200, ADDRESS_MAX = 128 };

struct batch_line {
    char account[ACCOUNT_NAME_MAX]; // Empty in a sendmany file.
    char address[ADDRESS_MAX];
    uint128 amount;
};

struct batch_file {
    struct stamp_text stamp; // Empty in a sendmany file.
    size_t count;
    struct batch_line lines[BATCH_LINES_MAX];
};

// What each address gets, in one form for any order of the lines. For the caller to free.
MUST_USE char *batch_file_summary(const struct batch_file *file);

// For the caller to free.
MUST_USE char *batch_file_print(const struct batch_file *file, const struct coin *coin);

// Takes the text apart in place, and returns its coin among `known`, or NULL.
MUST_USE const struct coin *batch_file_parse(char *text, const struct coin known[COINS],
                                             struct batch_file *file, struct error *error);
