// The Stratum listener, for other people's miners, over TCP and TLS.
#pragma once

#include "server/coordinator/coordinator.h"
#include "server/net/listen_socket.h"
#include "server/net/tls.h"

struct stratum_settings {
    struct address plain, tls; // Either may have no host, and is then not opened.
    struct tls_files files;
    uint64_t first_difficulty;
};

struct stratum_listener;

// The most connections that the listener will have, or 0 if it is not to be opened.
unsigned stratum_connection_limit(const struct stratum_settings *settings);

// The settings and the identity must outlive the listener.
MUST_USE struct stratum_listener *stratum_listener_open(uv_loop_t *loop,
                                                        struct coordinator *coordinator,
                                                        const struct stratum_settings *settings,
                                                        const struct tls_identity *identity,
                                                        struct error *error);

// Takes no more requests, and calls `closed` once the pending ones are answered.
void stratum_listener_close(struct stratum_listener *listener, void (*closed)(void *context),
                            void *context);
