// The door for Sia miners that ask /miner/header for their work, as they would ask siad.
#pragma once

#include "server/http/listener.h"

struct getwork_settings {
    struct address address;         // With no host, the door is not opened.
    char account[ACCOUNT_NAME_MAX]; // For miners that send no token, or "".
};

struct getwork_listener;

// The most connections that it will have, which is 0 if it is not to be opened.
unsigned getwork_connection_limit(const struct getwork_settings *settings);

// It takes the loop, the coordinator and the settings from `service`. Those, and what the other two
// point to, must outlive it.
MUST_USE struct getwork_listener *getwork_listener_open(struct http_service service,
                                                        const struct getwork_settings *settings,
                                                        const uint64_t *first_difficulty,
                                                        struct error *error);

// Turns new requests away, and calls `closed` once those in hand have their answers.
void getwork_listener_close(struct getwork_listener *listener, void (*closed)(void *context),
                            void *context);
