// What minerd says of its chain: the tip, the network's rule for nonces, and past blocks.
#pragma once

#include "server/upstream/daemon/daemon.h"

enum { SIA_TIMES_KEPT = 11 }; // The chain's state has the times of this many blocks.

// Parses a block's time into Unix seconds. 0 for the times of blocks before the first.
uint64_t sia_seconds_of(const cJSON *item);

struct sia_tip {
    uint8_t id[ID_SIZE];
    uint64_t median_time; // The next block's may not be before it.
    bool is_old;
};

MUST_USE bool sia_tip_decode(const cJSON *json, struct sia_tip *tip, struct error *error);

// From this height on, a block's nonce must be a multiple of the factor.
struct sia_nonce_rule {
    uint64_t first_height, factor;
};

// Leaves the rule as it is if the node gives no factor.
MUST_USE bool sia_nonce_rule_decode(const cJSON *json, struct sia_nonce_rule *rule,
                                    struct error *error);

// Sets whether the block pays the address, and if so its location. The reply may be cut short
// anywhere after the block's commitment.
MUST_USE bool sia_block_recognise(const struct rpc_reply *reply, const char *address, bool *ours,
                                  struct block_location *location, struct error *error);
