// Whether a device that is at work is still right: its hits are weighed as they come, and now and
// then a brief launch among the others holds the known answer.
#pragma once

#include "worker/device/range_search.h"

struct spot_check {
    struct lease_terms terms; // Of the latest known-answer launch.
    uint32_t turn;
    double excess_false_hits; // False hits that true ones have not made up for.
};

// Starts a known-answer launch with the algorithm and the form of kernel that `like` has. There
// must be a free slot, and no other such launch in flight.
MUST_USE bool spot_check_submit(struct spot_check *check, struct range_search *search,
                                const struct lease_terms *like, struct error *error);

// Takes the outcome of every launch, of either kind. Fails if it shows that the device is faulty.
MUST_USE bool spot_check_outcome(struct spot_check *check, const struct launch_outcome *outcome,
                                 struct error *error);
