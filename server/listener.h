// The listening socket of a door.
#pragma once

#include "common/settings.h"

struct address {
    char host[256], port[8];
};

// struct address, from HOST:PORT or [IPV6]:PORT. Port 0 takes any that is free.
setting_parser setting_address;

struct listener {
    int socket;
    bool loopback;
    char name[128]; // HOST:PORT as bound.
};

MUST_USE bool listener_open(struct listener *listener, const struct address *address,
                            struct error *error);
