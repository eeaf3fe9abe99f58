// The command that puts a new host to work for this pool.
#pragma once

#include "cli/session.h"

// Without a token it is the command that asks for one. For the caller to free.
MUST_USE char *invitation_command(const struct options *options, const char *token);

// What else its reader must see to, as whole lines. It may be empty.
void invitation_print_advice(const struct options *options, FILE *out);
