// How the worker is, for whatever keeps it running: systemd by its notices, and probes by a file.
#pragma once

#include "common/program.h"
#include "worker/supervisor/child.h"

struct worker_health {
    const char *path; // Of the file. Empty for none.
    char *text;       // What the file holds.
    bool unwritable;
};

// Fails if the file cannot be written, or is there and is something else. The path is not copied.
MUST_USE bool health_open(struct worker_health *health, const char *path, struct error *error);

// For each round of the supervisor, which also shows that it is still making them.
void health_publish(struct worker_health *health, const struct device_child *children,
                    size_t count);

// Removes the file.
void health_close(struct worker_health *health);

// `adit-worker health`, which reads the file for a probe.
command_runner run_health;
