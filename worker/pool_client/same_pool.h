// Two addresses in --server may be the same pool, and no route says so. While a server is down, the
// active server is therefore probed: it is sent one claim or one batch's progress that belongs to
// the server that is down. If it knows that lease or batch, the two are the same pool.
#pragma once

#include "worker/pool_client/pool_client_private.h"

// Whether to probe `server` with what `issuer` cannot be sent on this channel.
bool same_pool_should_probe(const struct pool_client *client, const struct pool_server *server,
                            size_t issuer, enum channel_kind kind);

// Records what the finished probe on this channel shows. `answer` is ignored if the call failed.
// Returns whether `server` knows the lease or batch, and so can take it over.
enum probe_answer { PROBE_KNOWN, PROBE_UNKNOWN, PROBE_UNCLEAR };
bool same_pool_record(struct pool_server *server, size_t issuer, enum channel_kind kind,
                      enum probe_answer answer);

// Whether `server` is to take the reports of `other`, which is the same pool and is down.
bool same_pool_stands_in(const struct pool_server *server, const struct pool_server *other);
