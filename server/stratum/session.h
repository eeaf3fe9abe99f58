// One miner's connection, as the door and the dialects share it.
#pragma once

#include "server/coordinator/miners.h"
#include "server/net/lines.h"

enum { SESSION_JOBS = 8, REQUEST_ID_MAX = 128 };

// A job as it was sent. Its number is its id.
struct sent_job {
    uint64_t number; // 0 for none.
    struct ticket ticket;
    const struct upstream *source; // These two are for a header.
    uint64_t edition;
};

struct session {
    struct coordinator *coordinator;
    const struct dialect *dialect;
    const struct algo *algo;
    struct lines *lines; // NULL once it has ended.
    struct miner miner;
    uint8_t extranonce[EXTRANONCE_SIZE];
    bool subscribed, logged_in;

    struct sent_job jobs[SESSION_JOBS], *current;
    uint64_t last_number;

    // The door's.
    struct stratum_door *door;
    double deadline;
    size_t holds; // While it awaits the coordinator's answers, it is not freed.
    TAILQ_ENTRY(session) link;
};

// The request that a reply is owed to. Its id is kept as it was written.
struct request {
    struct session *session;
    char id[REQUEST_ID_MAX + 1];
    struct error out_of_range; // For a share: why, if it is.
};

// Why a request failed. The numbers are those of Stratum v1.
enum fault {
    FAULT_OTHER = 20,
    FAULT_STALE,
    FAULT_DUPLICATE,
    FAULT_LOW_DIFFICULTY,
    FAULT_UNAUTHORIZED,
    FAULT_NOT_SUBSCRIBED,
};

struct dialect {
    void (*hear)(struct request *request, const char *method, const cJSON *parameters);

    // Tells of the current job. It is `clean` if the one before is worth no more work.
    void (*announce)(struct session *session, bool clean);

    cJSON *(*success)(void); // The result for a share.
    cJSON *(*failure)(enum fault fault, const char *words);

    // Reads what follows ",d=" in a password.
    bool (*read_difficulty)(const char *text, uint64_t *difficulty, struct error *error);
};

extern const struct dialect quantus_dialect, v1_dialect;

// Closes the connection, and logs the cause unless that is NULL. The session is freed later.
void session_end(struct session *session, const char *cause);

void session_hear(struct session *session, const char *text, size_t size);

// Sends a miner that has logged in the job that it should be on, if it is not.
void session_refresh(struct session *session);

// For the dialects:

// Takes the result.
void session_reply(const struct request *request, cJSON *result);
void session_refuse(const struct request *request, enum fault fault, const char *cause);

// Refuses a login, and ends the session.
void session_turn_away(const struct request *request, const char *cause);

// The login is ACCOUNT.WORKER, ACCOUNT/WORKER, or the account alone with the worker in `rig`, which
// may be NULL. The password is TOKEN or TOKEN,d=DIFFICULTY. A failure is answered.
MUST_USE bool session_log_in(const struct request *request, const char *login, const char *password,
                             const char *rig);

// Makes the pool's job the current one, and returns whether the miner must be told.
bool session_take_up_job(struct session *session);

// NULL if it is not one of the last that were sent.
const struct sent_job *session_find_job(const struct session *session, const char *id);

// Has a share judged and answered. The last two are as for miners_claim().
void session_claim(const struct request *request, const struct ticket *ticket,
                   const uint8_t *nonce);
