// POST /v1/controls: the operator pauses, drains or resumes one worker, or all of a host's workers.
#pragma once

#include "proto/json.h"
#include "proto/names.h"

enum control {
    CONTROL_RUNNING,
    CONTROL_DRAINING, // It finishes its part of any posted job, and is then paused.
    CONTROL_PAUSED,
    CONTROL_STOPPED, // By the pool, for too many invalid claims or a wrong residue.
};

extern const char *const control_names[];

struct control_request {
    char name[WORKER_NAME_MAX];
    bool of_host;
    enum control control;
};

MUST_USE bool control_decode(const cJSON *json, struct control_request *request,
                             struct error *error);
