// What the coordinator does for factoring. Calls are answered as those of coordinator.h are.
#pragma once

#include "server/coordinator/coordinator.h"
#include "server/pool/ecm/scheduler.h"

// Takes the order, whose numbers it evaluates off the loop. Answers with posted.
void coordinator_post_order(struct coordinator *coordinator, struct order *order,
                            struct caller caller);

// NAN for both unless it is a factoring job that is running.
struct ecm_progress coordinator_ecm_progress(const struct coordinator *coordinator, int64_t job);

// Answers with batch, or with carry_on if there is none.
void coordinator_deal(struct coordinator *coordinator, const struct batch_request *request,
                      struct caller caller);

// Each answers with batch_heard. The second fails, with no answer and no effect, if a result cannot
// be its curve's.
void coordinator_advance(struct coordinator *coordinator, const struct batch_progress *progress,
                         struct caller caller);
MUST_USE bool coordinator_take_results(struct coordinator *coordinator,
                                       const struct batch_results *results, struct caller caller,
                                       struct error *error);
