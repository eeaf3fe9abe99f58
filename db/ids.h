// The ids of rows that writes name by what they hold.
#pragma once

#include "db/db.h"
#include "kernels/algo.h"

// 0 if there is no such worker.
int64_t worker_id(struct db *db, const char *name);

// 0 if it is new and is not to be made.
int64_t work_id(struct db *db, const struct algo *algo, const uint8_t *template_bytes, bool make);
