// The calls to one server, on channels that each have at most one call out. A long poll hears of
// new jobs, a fetch gets a lease ahead of time, two carry claims and reports, and the last three
// are for factoring. A channel that fails backs off, and remembers for how long the server has been
// down.
#pragma once

#include "proto/client.h"

enum channel_kind { POLL, FETCH, CLAIM, REPORT, BATCH, PROGRESS, RESULTS, CHANNELS };

struct channel {
    struct call call;
    double started, wait_seconds; // The server may sit on a poll for this long.
    double not_before, back_off;
    double down_since;      // 0 unless the server is down, or denies the token.
    bool denied;            // The last call was, so the token is read again before the next.
    unsigned refusals;      // Permanent ones, in a row.
    struct error complaint; // The last one logged, so that it is logged once.
};

struct line {
    struct client *client;
    const char *worker, *url; // For the log.
    struct channel channels[CHANNELS];
    double answered_at;
    bool away, untrusted; // The last call got no answer at all, perhaps for its certificate's sake.
};

static inline bool line_is_free(const struct line *line, enum channel_kind kind, double now) {
    const struct channel *channel = &line->channels[kind];
    return channel->call.state == CALL_IDLE && now >= channel->not_before;
}

// Takes the body.
void line_post(struct line *line, enum channel_kind kind, cJSON *body, double wait_seconds);

// Ends a finished call. `understood` is whether it succeeded with an answer that made sense; if
// not, its error is logged and the channel backs off.
void line_finish(struct line *line, enum channel_kind kind, bool understood, double now);

// A call whose answer is `seconds` overdue shows that the server is down, and is still waited for.
void line_notice_silence(struct line *line, double seconds, double now);

// Abandons the channel's call, if any, and forgets its failures.
void line_reset(struct line *line, enum channel_kind kind);

// Lets every channel try again at once.
void line_hurry(struct line *line);

// Whether any channel's last call failed, in whatever way, or is overdue.
bool line_is_failing(const struct line *line);

// Since when the server has been unreachable, mute, broken or denying on some channel; or INFINITY.
double line_down_since(const struct line *line);

// Whether it was refused for its token's sake.
bool call_is_denied(const struct call *call);

// Whether the same request would only be refused again.
bool call_is_refused_for_good(const struct call *call);

// For a finished call: whether it is time to give up what the channel keeps sending, as all that is
// queued behind it would otherwise wait for ever.
bool channel_is_refused_too_often(const struct channel *channel);
