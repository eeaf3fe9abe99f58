// How a device process shows the supervisor that it is making progress: a page that both have
// mapped, so that a beat costs no system call. A device's page outlives each of its processes.
#pragma once

#include "worker/state/live_stats.h"

enum { HEARTBEAT_DESCRIPTOR = 3 }; // Where a device process finds its page.

struct heartbeat {
    _Atomic double miner, link; // When each thread last made progress, by clock_steady(); or 0.
    atomic_bool working;        // While the process starts, tunes or ends, its threads do not beat.
    atomic_bool out_of_service; // For a fault, or a token that never worked, however it may end.
    atomic_bool admitted;       // A call of one of the device's processes has succeeded.
    atomic_bool shown;          // The supervisor is showing the gauge on a terminal.
    struct live_stats stats;
};

// The supervisor's side: a new page, and a descriptor of it for its processes.
struct heartbeat *heartbeat_create(int *descriptor);

// The device process's side. One that was started by hand gets a page that nobody watches.
struct heartbeat *heartbeat_inherit(void);

void heartbeat_close(struct heartbeat *heartbeat);
