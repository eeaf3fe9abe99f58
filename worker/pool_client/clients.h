// Waiting on all of a worker's servers, each of which has an HTTP client of its own.
#pragma once

#include "proto/client.h"

// As client_wait(), for several clients at once. Only the first can be woken.
void clients_wait(struct client *const *clients, size_t count, int descriptor, double seconds);
