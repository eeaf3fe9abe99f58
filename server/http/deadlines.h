// Whole-request deadlines. libmicrohttpd times only silence, which a client that sends a byte now
// and then never reaches.
#pragma once

#include <microhttpd.h>
#include <sys/queue.h>

// Zero it at first.
struct deadlines {
    LIST_HEAD(, deadline) all;
};

// Each returns or takes the connection's socket context.
void *deadlines_add(struct deadlines *deadlines, struct MHD_Connection *connection, double seconds);
void deadlines_remove(void *deadline);

// The connection is cut off after so long, unless this is called again. It may be INFINITY.
void deadlines_set(struct MHD_Connection *connection, double seconds);

void deadlines_enforce(const struct deadlines *deadlines);
