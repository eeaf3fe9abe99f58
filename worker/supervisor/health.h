// Tells whatever keeps the worker running how it is: systemd by sd_notify(), and probes by a file.
#pragma once

#include "common/program.h"
#include "worker/supervisor/child.h"

struct worker_health {
    const char *path; // Of the file. Empty for none.
    char *text;       // What the file holds.
    bool unwritable;
};

// Fails if the file cannot be written, or exists and is not a health file. The path is borrowed.
MUST_USE bool health_open(struct worker_health *health, const char *path, struct error *error);

// Called at each of the supervisor's ticks, so it also shows that the supervisor is alive.
void health_publish(struct worker_health *health, const struct device_child *children,
                    size_t count);

// Removes the file.
void health_close(struct worker_health *health);

// `adit-worker health`, which reads the file for a probe.
command_runner run_health;
