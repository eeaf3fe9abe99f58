// Whole-request deadlines. libmicrohttpd has only an idle time-out, which a client can avoid by
// sending a byte now and then.
#pragma once

#include <microhttpd.h>
#include <sys/queue.h>

// Starts zeroed.
struct deadlines {
    LIST_HEAD(, deadline) all;
};

// Returns the deadline, which must become the connection's socket context.
void *deadlines_add(struct deadlines *deadlines, struct MHD_Connection *connection, double seconds);
void deadlines_remove(void *deadline);

// Cuts the connection off after `seconds`, which may be INFINITY, unless this is called again.
void deadlines_set(struct MHD_Connection *connection, double seconds);

void deadlines_enforce(const struct deadlines *deadlines);
