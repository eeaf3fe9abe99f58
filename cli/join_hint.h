// The `adit-worker join` command that `adit token create` suggests for a new host.
#pragma once

#include "cli/rest.h"

// With a NULL token, the command will prompt for one. The caller frees it.
MUST_USE char *invitation_command(const struct options *options, const char *token);

// Prints anything else that the operator must do before the command can work.
void invitation_print_advice(const struct options *options, FILE *out);
