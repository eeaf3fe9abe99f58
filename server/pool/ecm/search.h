// The search by size of factor, which makes each number's plans as it goes. The rules are explained
// in docs/internals/ecm-scheduling.md.
#pragma once

#include "server/pool/ecm/scheduler.h"

enum { SEARCH_STEP_DIGITS = 5 };

// Replaces the plans that are finished or outdated, except those that must wait. Returns whether
// any number has changed, as its `parts_changed` and `plan_changed` then say. A job that is no
// search is left alone, here and below.
bool ecm_search_advance(struct ecm_scheduler *scheduler, struct scheduled_job *job, int64_t now);

// A curve has found the whole modulus. If most curves do, its parts go back to the least size.
void ecm_search_take_whole(struct scheduled_number *number);

// More is known of the farm, so the sizes that no worker has begun are to be planned again.
void ecm_search_reconsider(struct scheduled_job *job);

// After loading: finds the plans that were outdated when the server stopped.
void ecm_search_restore(struct scheduled_job *job);
