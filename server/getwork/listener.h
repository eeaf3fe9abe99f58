// The listener for Sia miners that ask /miner/header for their work, as they would ask siad.
#pragma once

#include "server/http/listener.h"

struct getwork_settings {
    struct address address;         // With no host, the listener is not opened.
    char account[ACCOUNT_NAME_MAX]; // For miners that send no token, or "".
};

struct getwork_listener;

// The most connections that the listener will have, or 0 if it is not to be opened.
unsigned getwork_connection_limit(const struct getwork_settings *settings);

// Uses the loop, the coordinator and the HTTP settings of `service`. Those, `settings` and
// `first_difficulty` must outlive the listener.
MUST_USE struct getwork_listener *getwork_listener_open(struct http_service service,
                                                        const struct getwork_settings *settings,
                                                        const uint64_t *first_difficulty,
                                                        struct error *error);

// Refuses new requests, and calls `closed` once the pending ones are answered.
void getwork_listener_close(struct getwork_listener *listener, void (*closed)(void *context),
                            void *context);
