#include "worker/supervisor/watchdog.h"

#include <math.h>
#include <sys/param.h>

enum {
    STARTING_SECONDS = 180, // For the driver to compile kernels for a new card, and for tuning.
    STOPPING_SECONDS = 10,
    DYING_SECONDS = 3,
    RESTART_SECONDS_MAX = 60,
    HEALTHY_SECONDS = 60, // After a process has worked for this long, the back-off starts afresh.
};

double watchdog_allowance(const struct device_watchdog *watchdog,
                          const struct heartbeat *heartbeat) {
    return watchdog->hang_seconds + (heartbeat->beating ? 0 : STARTING_SECONDS);
}

enum watchdog_verdict watchdog_check(struct device_watchdog *watchdog,
                                     const struct heartbeat *heartbeat, bool stopping,
                                     double seconds) {
    double allowance = watchdog_allowance(watchdog, heartbeat);
    // The older of the two beats moves only while both threads make progress.
    double beat = heartbeat->beating ? fmin(heartbeat->search_beat, heartbeat->client_beat) : 0;
    watchdog->silence = beat == watchdog->last_beat ? watchdog->silence + seconds : 0;
    watchdog->last_beat = beat;
    watchdog->since_stop += stopping ? seconds : 0;
    if (watchdog->silence >= allowance)
        return WATCHDOG_HUNG;
    return watchdog->since_stop >= STOPPING_SECONDS ? WATCHDOG_SLOW_TO_STOP : WATCHDOG_FINE;
}

bool watchdog_check_killed(struct device_watchdog *watchdog, double seconds) {
    watchdog->silence += seconds;
    return watchdog->silence >= DYING_SECONDS;
}

unsigned watchdog_restart_delay(unsigned last_delay, double worked_seconds) {
    return worked_seconds >= HEALTHY_SECONDS ? 1 : MIN(2 * last_delay + 1, RESTART_SECONDS_MAX);
}
