#include "db/records.h"

#include "common/memory.h"

const char *const block_state_names[] = {"submitted", "confirmed", "final", "orphaned", NULL};
const char *const scheme_names[] = {"pplns", "proportional", "solo", NULL};
const char *const forward_status_names[] = {"sent", "accepted", "stale", "rejected", NULL};

void block_set_reason(struct block *block, const char *reason) {
    snprintf(block->reason, sizeof block->reason, "%.*s", (int)sizeof block->reason - 1, reason);
    text_to_ascii(block->reason);
}

void network_set_name(struct network *network, const char *name) {
    COPY_TEXT(network->name, name ? name : "");
    text_to_ascii(network->name);
}
