// Failover: which server is the active one. The worker prefers the first in --server that is up and
// has work. It leaves the active server only after --failover-seconds, and never while paused.
#pragma once

#include "worker/pool_client/pool_client_private.h"

// Whether the worker would move to this spare server if it had work, and so should ask it.
bool server_choice_is_candidate(const struct pool_client *client, const struct pool_server *server,
                                double now);

// Takes a spare server's answer to that question, and may make it the active server.
void server_choice_on_spare_answer(struct pool_client *client, struct pool_server *server,
                                   bool has_work, double now);

// Takes the active server's answer that it has no lease to give.
void server_choice_on_no_work(const struct pool_client *client, struct pool_server *server,
                              double now);

// Takes any server's lease, or its word that curves are waiting.
void server_choice_on_work(struct pool_server *server);

// How often a server that has no work is asked again.
double server_choice_ask_seconds(const struct pool_client *client);
