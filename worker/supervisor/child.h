// One device under the supervisor: starts its process, kills it if it hangs, and starts it again.
#pragma once

#include <uv.h>

#include "worker/supervisor/watchdog.h"

// What all the children share.
struct child_settings {
    uv_loop_t *loop;
    char **argv;
    char *host;
    double hang_seconds;
    struct identity identity;
    int reservations; // The file of reservation.h.
};

struct device_child {
    const struct child_settings *settings;
    char device[16];
    struct card_id id;
    struct heartbeat *heartbeat;
    int heartbeat_descriptor;

    uv_process_t process;
    uv_timer_t restart;
    enum {
        CHILD_GONE,
        CHILD_RUNNING,
        CHILD_KILLED,
        CHILD_STUCK, // It has survived SIGKILL, as a process does inside a hung driver.
    } state;
    bool stopping, failed;
    double started;
    unsigned delay_seconds; // Before the latest restart.
    struct device_watchdog watchdog;
};

// The child keeps the loop running while it has a process, or is waiting to restart one.
void child_start(struct device_child *child, const struct child_settings *settings,
                 const struct card *card);

// Checks the heartbeat. The supervisor has been running for `seconds` since the last check.
void child_watch(struct device_child *child, double seconds);

// Asks the process to end, with no restart. child_watch() kills it if it takes too long.
void child_stop(struct device_child *child);

// For after the loop has closed the child's handles.
void child_destroy(struct device_child *child);
