// The coordinator's calls for factoring. They reply as those of coordinator.h do.
#pragma once

#include "server/coordinator/coordinator.h"

// Takes the request, whose numbers it evaluates off the loop. Replies as coordinator_post_job().
void coordinator_post_ecm_job(struct coordinator *coordinator, struct order *request,
                              struct reply_to to);

// NAN for both figures unless it is a factoring job that is running.
struct ecm_progress coordinator_ecm_progress(const struct coordinator *coordinator, int64_t job);

// REPLY_BATCH, or REPLY_DONE if there is none for this worker.
void coordinator_assign_batch(struct coordinator *coordinator, const struct batch_request *request,
                              const struct principal *principal, struct reply_to to);

// Each replies with REPLY_BATCH_STATUS.
void coordinator_take_progress(struct coordinator *coordinator,
                               const struct batch_progress *progress,
                               const struct principal *principal, struct reply_to to);
void coordinator_take_results(struct coordinator *coordinator, const struct batch_results *results,
                              const struct principal *principal, struct reply_to to);
