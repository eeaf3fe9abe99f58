// v2 blocks, in the binary form that minerd's /api/mining/submitblock takes.
#pragma once

#include "server/upstream/sia/template.h"

enum { SIA_REQUEST_MAX = 10000000 }; // minerd answers a longer one with 413.

// Gives the template's revision its body, for the caller to free: all of the block that follows the
// timestamp, in hex. If the request would be too long, the later transactions are left out, and the
// revision's commitment and reward change to match. `tip` is the state of the template's parent.
MUST_USE bool sia_block_prepare(struct sia_template *decoded, const struct rpc_reply *tip,
                                struct error *error);

// For the caller to free.
MUST_USE char *sia_block_request(const uint8_t header[HEADER_SIZE], const char *body);
