// One connection to a node's HTTP interface, with one call out at a time. Whatever goes wrong, from
// a closed port to a field that is missing, comes to one handler in plain words.
#pragma once

#include "server/net/fetch.h"
#include "server/upstream/upstream.h"

// What a node's lines share.
struct login {
    char user[256], password[256];
    bool tried; // And not refused since, so a password file need not be read again.
    struct trust trust;
};

// An answer of 2xx.
struct reply {
    const char *text; // A NUL follows it.
    size_t size;
    const cJSON *json; // NULL if it is not JSON.
};

struct failure {
    enum upstream_state state;
    bool answered; // The node took the request in, and the cause has its own words.
    struct error cause;
};

struct line;

// It may make the next call. If it fails, it has made none, and the cause goes on from the call's
// name.
typedef bool line_answer(struct line *line, const struct reply *reply, struct failure *failure);

struct line {
    struct daemon *node;
    void (*failed)(struct line *line, const struct failure *failure);
    double timeout_seconds;

    const struct upstream_settings *settings;
    struct login *login;
    struct fetch *fetch;
    line_answer *answer;
    char name[48]; // Of the call, for messages.
};

// Reads the password as a call would.
MUST_USE bool login_read(struct login *login, const struct upstream_settings *settings,
                         struct error *error);

// Set the line's first part beforehand.
void line_open(struct line *line, const struct upstream *upstream, struct login *login);
void line_close(struct line *line);

// Each abandons a call that is out. A message names the path, but not its query.
PRINTF_LIKE(3) void line_get(struct line *line, line_answer *answer, const char *format, ...);
void line_post(struct line *line, line_answer *answer, const char *path, const void *body,
               size_t size);

// JSON-RPC: the reply's JSON is the result. Takes the parameters.
void line_call(struct line *line, line_answer *answer, const char *method,
               cJSON *const *parameters);
#define LINE_CALL(line, answer, method, ...)                                                       \
    line_call(line, answer, method, (cJSON *[]){__VA_ARGS__, NULL})

void line_abandon(struct line *line);

static inline bool line_is_busy(const struct line *line) {
    return line->fetch->call.state != CALL_IDLE;
}

// For an answer to return.
#define fail_as(failure, new_state, ...)                                                           \
    ((failure)->state = (new_state), fail(&(failure)->cause, __VA_ARGS__))
