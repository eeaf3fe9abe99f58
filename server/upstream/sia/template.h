// minerd's JSON: templates, the tip, and v2 blocks.
#pragma once

#include "server/upstream/daemon/daemon.h"
#include "server/upstream/sia/address.h"

// Zero it at first, and free `ids` at last.
struct sia_template {
    struct draft draft; // With no body, and no time in its header.
    char address[SIA_ADDRESS_LENGTH + 1];
    uint8_t (*ids)[ID_SIZE]; // Of its transactions.
    size_t id_count, id_capacity;
};

MUST_USE bool sia_template_decode(const cJSON *json, struct sia_template *decoded,
                                  struct error *error);

// All of its block's JSON that follows the header's fields, for the caller to free. `pool` is the
// text of the node's transaction pool, if there are any. NULL if one of them has left it.
MUST_USE char *sia_template_body(const struct sia_template *decoded, const char *pool);

struct sia_tip {
    uint8_t id[ID_SIZE];
    uint64_t median_time; // The next block's may not be before it.
    bool is_old;
};

MUST_USE bool sia_tip_decode(const cJSON *json, struct sia_tip *tip, struct error *error);

// For the caller to free.
MUST_USE char *sia_block_encode(const uint8_t header[HEADER_SIZE], const char *body);

MUST_USE bool sia_block_decode(const struct reply *reply, const cJSON *payout,
                               struct sighting *sighting, struct error *error);
