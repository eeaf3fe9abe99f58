// A batch of payments, and its file in the format that the chain's wallet reads.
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

// Lists what each address gets, in a form that does not depend on the order of the lines. The
// caller frees it.
MUST_USE char *batch_file_summary(const struct batch_file *file);

// The text of the file, which the caller frees.
MUST_USE char *batch_file_print(const struct batch_file *file, const struct coin *coin);

// Parses the text, which it modifies. Returns the file's coin in `known`, or NULL on failure.
MUST_USE const struct coin *batch_file_parse(char *text, const struct coin known[COINS],
                                             struct batch_file *file, struct error *error);
