// Alerts as they are stored, and the notices that the webhook is still owed.
#pragma once

#include "db/writer.h"
#include "proto/alert.h"

// Adds the alert, or ends it. One of a block also notes that the block has had it.
void store_alert(struct writer *writer, const struct alert *alert);

// Its alert must have been stored.
void store_notice(struct writer *writer, const struct notice *notice);

// This notice and all before it are done with.
void store_notices_done(struct writer *writer, int64_t last);

// The highest of any alert or notice.
int64_t load_last_alert_id(struct db *db);

void load_open_alerts(struct db *db, void (*take)(void *context, const struct alert *alert),
                      void *context);

// Oldest first.
void load_notices(struct db *db, void (*take)(void *context, const struct notice *notice),
                  void *context);

// A block that has been found or orphaned, and has not had its alert. The text lasts for the call.
struct block_news {
    int64_t id, time, height;
    bool found, orphaned, worthless;
    const char *upstream, *worker;
};

void query_block_news(struct db *db, void (*take)(void *context, const struct block_news *news),
                      void *context);

// A block that is held, or whose reward could not be read. The text lasts for the call.
struct waiting_block {
    int64_t id, height;
    bool held;
    const char *upstream;
    const char *unread; // Why, or "".
};

void query_waiting_blocks(struct db *db,
                          void (*take)(void *context, const struct waiting_block *block),
                          void *context);

// When the last backup was saved, or 0; and when one could first have been, or 0 if none is needed.
struct backup_times {
    int64_t last, first_needed;
};

struct backup_times query_backup_times(struct db *db);
