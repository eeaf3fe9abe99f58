// The work that keeps the database in order: rolling up new shares and reports, and pruning what
// is too old to keep.
#pragma once

#include "db/pool/prune.h"
#include "server/loop/services.h"

struct maintenance;

// The services must outlive the maintenance. Nothing is pruned until maintenance_keep() is called.
struct maintenance *maintenance_open(const struct services *services,
                                     const struct pool_record *pool);

// Close the writer first.
void maintenance_close(struct maintenance *maintenance);

// Sets how long shares are kept; 0 keeps everything. Shares that the next block could pay for are
// kept whatever their age. The writer must be open.
void maintenance_keep(struct maintenance *maintenance, double seconds,
                      const struct next_block *next);

void maintenance_tick(struct maintenance *maintenance);

// A bit for each side task that has not been begun since the start, or since its settings changed.
unsigned maintenance_owed_tasks(const struct maintenance *maintenance);

// Shares from before this time may have been pruned.
int64_t maintenance_kept_since(const struct maintenance *maintenance);
