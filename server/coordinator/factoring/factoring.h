// The coordinator's calls for factoring. They reply as those of coordinator.h do.
#pragma once

#include "server/coordinator/coordinator.h"

// Takes ownership of the request, and evaluates its numbers off the loop. Replies as
// coordinator_post_job() does.
void coordinator_post_ecm_job(struct coordinator *coordinator, struct ecm_job_request *request,
                              struct reply_to to);

// Both figures are NAN unless `job` is a running factoring job.
struct ecm_progress coordinator_ecm_progress(const struct coordinator *coordinator, int64_t job);

// REPLY_BATCH, or REPLY_DONE if there is none for this worker.
void coordinator_assign_batch(struct coordinator *coordinator, const struct batch_request *request,
                              const struct principal *principal, struct reply_to to);

// Renews, releases or declines a batch. REPLY_BATCH_STATUS.
void coordinator_take_progress(struct coordinator *coordinator,
                               const struct batch_progress *progress,
                               const struct principal *principal, struct reply_to to);
// Checks and stores some of a batch's results. REPLY_BATCH_STATUS.
void coordinator_take_results(struct coordinator *coordinator, const struct batch_results *results,
                              const struct principal *principal, struct reply_to to);
