// One device under the supervisor: starts its process, kills it if it hangs, and starts it again.
#pragma once

#include <uv.h>

#include "worker/state/heartbeat.h"

// What all the children share.
struct child_settings {
    uv_loop_t *loop;
    char **argv;
    char *host;
    double hang_seconds;
};

struct device_child {
    const struct child_settings *settings;
    char device[16];
    struct heartbeat *heartbeat;
    int heartbeat_descriptor;

    uv_process_t process;
    uv_timer_t restart;
    enum {
        CHILD_GONE,
        CHILD_RUNNING,
        CHILD_KILLED,
        CHILD_STUCK, // It has outlasted SIGKILL, as a process does inside a wedged driver.
    } state;
    bool stopping, failed;
    double started;
    uint64_t delay_seconds;

    double last_beat;
    double silence, since_stop; // In seconds for which the supervisor was watching.
};

// The child keeps the loop running for as long as it has a process, or is due to.
void child_start(struct device_child *child, const struct child_settings *settings, int device);

// Looks at its pulse. The caller has been awake for `seconds` since the last look.
void child_watch(struct device_child *child, double seconds);

// Asks it to end for good. child_watch() sees to it that the loop does not wait for ever.
void child_stop(struct device_child *child);

// For after the loop has closed the child's handles.
void child_destroy(struct device_child *child);
