#pragma once

#include "server/ctl/session.h"
#include "server/ctl/table.h"

// stats.c
command_runner show_status, list_workers, list_shares, list_blocks;

// Prints the list `name` of a route, under the filters among the options.
MUST_USE bool print_list(const struct options *options, const char *name, uint64_t limit,
                         const struct column *columns, struct error *error);

// jobs.c
command_runner list_jobs, post_job, show_job, follow_job, wait_for_job, cancel_job;
