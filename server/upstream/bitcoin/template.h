// The answer to getblocktemplate.
#pragma once

#include "server/upstream/bitcoin/coinbase.h"
#include "server/upstream/daemon/daemon.h"

void template_read_script(struct json_reader *reader, const char *key, struct script *script);

// `terms` has the mark and the pool's script. `fetched` has a body only on success.
MUST_USE bool template_decode(const cJSON *json, struct coinbase_terms terms,
                              struct node_template *fetched, struct error *error);
