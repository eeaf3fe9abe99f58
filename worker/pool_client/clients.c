#include "worker/pool_client/clients.h"

#include <math.h>
#include <sys/select.h>

enum { WAITED_MAX = 128 }; // Descriptors. Any beyond them are looked at when the wait is over.

struct waited {
    struct curl_waitfd descriptors[WAITED_MAX];
    unsigned count;
    long milliseconds;
};

static void add_to_wait(struct waited *waited, CURLM *multi) {
    fd_set reading = {0}, writing = {0}, failing = {0};
    int last = -1;
    long milliseconds = -1;
    curl_multi_fdset(multi, &reading, &writing, &failing, &last);
    curl_multi_timeout(multi, &milliseconds);
    if (milliseconds >= 0 && milliseconds < waited->milliseconds)
        waited->milliseconds = milliseconds;
    for (int descriptor = 0; descriptor <= last && waited->count < WAITED_MAX; descriptor++) {
        int events = (FD_ISSET(descriptor, &reading) ? CURL_WAIT_POLLIN : 0) |
                     (FD_ISSET(descriptor, &writing) ? CURL_WAIT_POLLOUT : 0);
        if (events)
            waited->descriptors[waited->count++] = (struct curl_waitfd){descriptor, (short)events};
    }
}

void clients_wait(struct client *const *clients, size_t count, int descriptor, double seconds) {
    struct waited waited = {{{descriptor, CURL_WAIT_POLLIN}}, 1, lround(1000 * seconds)};
    for (size_t i = 1; i < count; i++)
        add_to_wait(&waited, client_multi(clients[i]));
    curl_multi_poll(client_multi(clients[0]), waited.descriptors, waited.count,
                    (int)waited.milliseconds, NULL);
    for (size_t i = 0; i < count; i++) {
        curl_multi_perform(client_multi(clients[i]), &(int){0});
        client_collect(clients[i]);
    }
}
