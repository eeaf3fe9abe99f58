// The `adit-worker join` command that `adit token create` suggests for a new host.
#pragma once

#include "cli/options.h"

// With a NULL token, the command will prompt for one. The caller frees it.
MUST_USE char *join_hint_command(const struct cli_options *options, const char *token);

// Prints anything else that the operator must do before the command can work.
void join_hint_print_advice(const struct cli_options *options, FILE *out);
