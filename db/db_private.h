// What db.c and open.c share.
#pragma once

#include "db/db.h"
#include "db/sql.h"

enum {
    STATEMENTS_MAX = SQL_COUNT + 32, // Besides db/sql/, there are a few such as "COMMIT".
    BUSY_MILLISECONDS = 5000,
};

struct db {
    sqlite3 *handle;
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } prepared[STATEMENTS_MAX];
    _Atomic double deadline;
    int next_restart; // The length of the log, in pages, at which readers are waited for.
    void *memo;
    bool failed;
    struct error error;
};

// If it cannot be opened, the connection has failed.
struct db *db_connect(const char *path, int flags);

void db_execute(struct db *db, const char *script);
