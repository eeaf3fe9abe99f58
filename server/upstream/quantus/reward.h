// A Quantus block's reward, from the events that the block emitted.
#pragma once

#include "proto/amount.h"
#include "server/upstream/quantus/scale.h"

// The events are the value of System.Events at the block. The types are those of its parent's
// runtime, which is the code that the block ran. Fails unless the reward is beyond doubt.
MUST_USE bool reward_from_events(const struct scale_registry *registry, const uint8_t *events,
                                 size_t size, uint128 *reward, struct error *error);
