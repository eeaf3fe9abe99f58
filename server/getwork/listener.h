// The door for Sia miners that ask /miner/header for their work, as they would ask siad.
#pragma once

#include "server/http/listener.h"

struct header_settings {
    struct address address;         // With no host, the door is not opened.
    char account[ACCOUNT_NAME_MAX]; // For miners that send no token, or "".
};

struct header_door;

// The most connections that it will have, which is 0 if it is not to be opened.
unsigned header_door_room(const struct header_settings *settings);

// It takes the loop, the coordinator and the settings from `service`. Those, and what the other two
// point to, must outlive it.
MUST_USE struct header_door *header_door_open(struct http_service service,
                                              const struct header_settings *settings,
                                              const uint64_t *first_difficulty,
                                              struct error *error);

// Turns new requests away, and calls `closed` once those in hand have their answers.
void header_door_close(struct header_door *door, void (*closed)(void *context), void *context);
