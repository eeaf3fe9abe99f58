#include "server/http/deadlines.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"

struct deadline {
    int socket;
    double due;
    LIST_ENTRY(deadline) link;
};

void *deadlines_add(struct deadlines *deadlines, struct MHD_Connection *connection,
                    double seconds) {
    struct deadline *deadline = allocate(sizeof *deadline);
    deadline->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    deadline->due = clock_steady() + seconds;
    LIST_INSERT_HEAD(&deadlines->all, deadline, link);
    return deadline;
}

void deadlines_remove(void *deadline) {
    LIST_REMOVE((struct deadline *)deadline, link);
    free(deadline);
}

void deadlines_set(struct MHD_Connection *connection, double seconds) {
    struct deadline *deadline =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    deadline->due = clock_steady() + seconds;
}

// After shutdown(), libmicrohttpd finds the connection closed, and cleans up as usual.
void deadlines_enforce(const struct deadlines *deadlines) {
    double now = clock_steady();
    const struct deadline *deadline;
    LIST_FOREACH (deadline, &deadlines->all, link)
        if (now > deadline->due)
            shutdown(deadline->socket, SHUT_RDWR);
}
