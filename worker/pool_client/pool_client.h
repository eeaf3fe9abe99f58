// The pool client: all that a device process says to its servers. It takes work from one server at
// a time, the active one. Claims, results and reports go to the server whose work they are about.
// It also watches the GPU's temperature, since a hot device is one that takes no work.
#pragma once

#include "worker/state/shared_state.h"

struct pool_client;

// Reads the tokens, and sets `shared->waker`. Sends nothing.
MUST_USE struct pool_client *pool_client_open(struct shared_state *shared, struct error *error);

// Runs until the search thread is done, and the servers have been told everything or have had their
// time. `stop` is an eventfd that says to stop. Fails if the token has never been accepted, and is
// denied. The caller must not hold the mutex.
MUST_USE bool pool_client_run(struct pool_client *client, int stop, struct error *error);

void pool_client_close(struct pool_client *client);
