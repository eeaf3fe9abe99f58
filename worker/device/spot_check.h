// Spot checks on a device that is at work. Its false hits are counted as they come, and now and
// then a tiny launch among the others must find the algorithm's known answer.
#pragma once

#include "worker/device/range_search.h"

struct spot_check {
    struct lease_terms terms; // Of the latest known-answer launch.
    uint32_t turn;
    double excess_false_hits; // Rises with each false hit, and falls a little with each true one.
};

// Starts a known-answer launch on the kernel that searches `like`: the same algorithm, and exact or
// not. There must be a free slot, and no other such launch in flight.
MUST_USE bool spot_check_submit(struct spot_check *check, struct range_search *search,
                                const struct lease_terms *like, struct error *error);

// Takes the outcome of every launch, known-answer or not. Fails if the device is faulty.
MUST_USE bool spot_check_outcome(struct spot_check *check, const struct launch_outcome *outcome,
                                 struct error *error);
