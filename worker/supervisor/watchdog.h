// When a device's process has hung, and how soon it is started again. The watchdog reads no clock:
// it adds up the seconds for which the supervisor has been running. So a spell in which neither
// process ran, on a suspended host or in a stopped job, is never taken for a hang.
#pragma once

#include "worker/state/heartbeat.h"

struct device_watchdog {
    double hang_seconds;
    double last_beat;
    double silence;    // Seconds since the process made progress, was started, or was killed.
    double since_stop; // Seconds since it was asked to stop.
};

enum watchdog_verdict { WATCHDOG_FINE, WATCHDOG_HUNG, WATCHDOG_SLOW_TO_STOP };

// For when the process has just been started or killed.
static inline void watchdog_reset(struct device_watchdog *watchdog) {
    watchdog->silence = 0;
}

// How long the process may go without progress. It gets longer while it starts, tunes or ends.
double watchdog_allowance(const struct device_watchdog *watchdog,
                          const struct heartbeat *heartbeat);

// Judges a running process, `seconds` after the last check. Any verdict but WATCHDOG_FINE is a
// reason to kill it.
enum watchdog_verdict watchdog_check(struct device_watchdog *watchdog,
                                     const struct heartbeat *heartbeat, bool stopping,
                                     double seconds);

// The same for a process that has been killed and is still there. Returns whether it should have
// exited by now.
bool watchdog_check_killed(struct device_watchdog *watchdog, double seconds);

// Seconds to wait before a restart, given the last such delay (or 0), and for how long the process
// that has just ended made progress.
unsigned watchdog_restart_delay(unsigned last_delay, double worked_seconds);
