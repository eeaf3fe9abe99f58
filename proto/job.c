#include "proto/job.h"

#include <math.h>

const char *const job_stop_names[] = {"first", "lowest", "all", NULL};
const char *const job_state_names[] = {"running", "done", "cancelled", "replaced", NULL};

int json_priority(struct json_reader *reader) {
    if (!json_has(reader, "priority"))
        return 0;
    double priority = json_real(reader, "priority", -JOB_PRIORITY_MAX, JOB_PRIORITY_MAX);
    if (priority != floor(priority))
        json_refuse(reader, "priority", "must be a whole number");
    return (int)priority;
}

bool job_decode(const cJSON *json, struct job *job, struct error *error) {
    // A misspelt field would change what a farm does for hours, so none is passed over.
    static const char *const keys[] = {"algo",  "template", "difficulty", "start",
                                       "count", "priority", "stop",       NULL};
    struct json_reader reader = {json, error, false};
    json_allow_keys(&reader, keys);
    *job = (struct job){.algo = json_algo(&reader), .range.stride = 1};
    if (!job->algo)
        return false;
    size_t nonce_size = job->algo->nonce_size;
    json_template(&reader, job->algo, job->template_bytes);
    job_clear_nonce(job);
    job->difficulty = json_difficulty(&reader, job->algo);
    if (json_has(&reader, "start"))
        json_hex(&reader, "start", job->range.start, nonce_size);
    job->range.count = json_has(&reader, "count") ? json_whole(&reader, "count", 1, RANGE_MAX)
                                                  : range_room(&job->range, job->algo);
    job->priority = json_priority(&reader);
    if (json_has(&reader, "stop"))
        job->stop = json_choice(&reader, "stop", job_stop_names);
    if (reader.failed || !range_check(&job->range, job->algo, error))
        return false;
    if (job->stop == STOP_ALL && job->range.count / job->difficulty.capped > JOB_SOLUTIONS_MAX)
        return fail(error, "with stop \"all\", count may be at most %d times the difficulty",
                    JOB_SOLUTIONS_MAX);
    return true;
}
