#include "db/records.h"

const char *const block_state_names[] = {"submitted", "confirmed", "final", "orphaned", NULL};
const char *const scheme_names[] = {"pplns", "proportional", "solo", NULL};
const char *const forward_status_names[] = {"sent", "accepted", "stale", "rejected", NULL};
