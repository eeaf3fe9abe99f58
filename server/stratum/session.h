// One miner's connection, as the door and the dialect share it.
#pragma once

#include "server/miners.h"
#include "server/net/lines.h"

enum { SESSION_JOBS = 8 };

// A job as it was sent. Its number is its id and its "seq".
struct sent_job {
    uint64_t number; // 0 for none.
    struct ticket ticket;
};

struct session {
    struct coordinator *coordinator;
    struct lines *lines; // NULL once it has ended.
    struct miner miner;
    bool logged_in;

    // The dialect's.
    struct sent_job jobs[SESSION_JOBS], *current;
    uint64_t last_number;

    // The door's.
    struct stratum_door *door;
    double deadline;
    size_t holds;
    TAILQ_ENTRY(session) link;
};

// door.c

// Closes the connection, and logs the cause unless that is NULL. The session is freed later.
void session_end(struct session *session, const char *cause);

// A session that awaits the coordinator's answer is held, and is not freed.
void session_hold(struct session *session);
void session_release(struct session *session);

// dialect.c

void dialect_hear(struct session *session, const char *text, size_t size);

// Sends a miner that has logged in the job that it should be on, if it is not.
void dialect_refresh(struct session *session);
