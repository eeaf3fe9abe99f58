// The library's work on the CPU, shared among threads.
#pragma once

#include "merkle/call.h"
#include "merkle/sponges.h"

bool merkle_cpu_hash(struct merkle_call *call, struct merkle_sponges level);

// With no `nodes`, only the root is kept.
bool merkle_cpu_build(struct merkle_call *call, struct merkle_sponges leaves,
                      struct adit_merkle_node *nodes, struct adit_merkle_node *root);
