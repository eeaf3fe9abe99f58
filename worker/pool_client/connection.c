#include "worker/pool_client/connection.h"

#include <math.h>
#include <string.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/random.h"

#define BACK_OFF_MIN 0.2
#define BACK_OFF_MAX 5.0
#define REFUSED_BACK_OFF_MAX 60.0 // Such a refusal lasts until someone upgrades or sets something.

enum { CALL_SECONDS = 15, REFUSALS_MAX = 3 };

void line_post(struct line *line, enum channel_kind kind, cJSON *body, double wait_seconds) {
    static const char *const paths[CHANNELS] = {
        [POLL] = "/v1/work",           [FETCH] = "/v1/work",        [CLAIM] = "/v1/claims",
        [REPORT] = "/v1/reports",      [BATCH] = "/v1/ecm/batches", [PROGRESS] = "/v1/ecm/progress",
        [RESULTS] = "/v1/ecm/results",
    };
    struct channel *channel = &line->channels[kind];
    channel->started = clock_steady();
    channel->wait_seconds = wait_seconds;
    client_start(line->client, &channel->call, "POST", paths[kind], body,
                 wait_seconds + CALL_SECONDS);
}

bool call_is_denied(const struct call *call) {
    return call->status == 401 || call->status == 403;
}

// A 404 or a 408 comes from something that stands in the server's place. A server that denies the
// token is of no more use than one that is down.
static bool is_refusal(const struct call *call) {
    return call->status / 100 == 4 && call->status != 404 && call->status != 408 &&
           !call_is_denied(call);
}

// A 429 is about the worker, and not about what was asked.
bool call_is_refused_for_good(const struct call *call) {
    return is_refusal(call) && call->status != 429;
}

bool channel_is_refused_too_often(const struct channel *channel) {
    return call_is_refused_for_good(&channel->call) && (channel->refusals + 1) % REFUSALS_MAX == 0;
}

// `due` is when the answer could have come. If another has come since, the server is not away.
static void complain(struct line *line, struct channel *channel, double due) {
    const struct call *call = &channel->call;
    bool away = !call->status && due >= line->answered_at;
    bool untrusted = call_is_untrusted(call);
    bool news = away ? !line->away || (untrusted && !line->untrusted)
                     : strcmp(channel->complaint.message, call->error.message) != 0;
    if (news && untrusted) {
        struct error advice;
        call_advise(call, &advice);
        log_error("%s: the server's certificate is not trusted: %s; trying again", line->worker,
                  advice.message);
    } else if (news) {
        log_warning("%s: %s; trying again", line->worker, call->error.message);
    }
    channel->complaint = call->error;
    line->away |= away;
    line->untrusted |= untrusted;
}

// The jitter keeps a farm from coming back all at once.
static void back_off(struct channel *channel, double most, double now) {
    uint16_t jitter;
    random_fill(&jitter, sizeof jitter);
    channel->back_off = fmin(fmax(2 * channel->back_off, BACK_OFF_MIN), most);
    channel->not_before = now + channel->back_off * (0.5 + jitter / 131072.0);
}

static void note_failure(struct line *line, enum channel_kind kind, double now) {
    struct channel *channel = &line->channels[kind];
    bool for_good = call_is_refused_for_good(&channel->call);
    double due = fmin(channel->started + channel->wait_seconds, now);
    complain(line, channel, due);
    channel->refusals = for_good ? channel->refusals + 1 : 0;
    channel->denied = call_is_denied(&channel->call);
    if (is_refusal(&channel->call))
        channel->down_since = 0;
    else if (channel->down_since == 0)
        channel->down_since = due;
    // Other leases' claims, and other batches, are waiting behind what was refused.
    bool queued = kind == CLAIM || kind == PROGRESS || kind == RESULTS;
    back_off(channel, for_good && !queued ? REFUSED_BACK_OFF_MAX : BACK_OFF_MAX, now);
}

void line_finish(struct line *line, enum channel_kind kind, bool understood, double now) {
    struct channel *channel = &line->channels[kind];
    if (call_succeeded(&channel->call))
        line->answered_at = now;
    if (line->away && call_succeeded(&channel->call)) {
        log_info("%s: the server is back at %s", line->worker, line->url);
        line->away = line->untrusted = false;
        line_hurry(line);
    }
    if (!understood)
        note_failure(line, kind, now);
    client_end(line->client, &channel->call);
    if (understood)
        *channel = (struct channel){.not_before = channel->not_before};
}

void line_notice_silence(struct line *line, double seconds, double now) {
    for (struct channel *channel = line->channels; channel < line->channels + CHANNELS; channel++) {
        double due = channel->started + channel->wait_seconds;
        if (channel->call.state == CALL_RUNNING && channel->down_since == 0 && now - due >= seconds)
            channel->down_since = due;
    }
}

void line_reset(struct line *line, enum channel_kind kind) {
    client_end(line->client, &line->channels[kind].call);
    line->channels[kind] = (struct channel){0};
}

void line_hurry(struct line *line) {
    for (int kind = 0; kind < CHANNELS; kind++)
        line->channels[kind].not_before = 0;
}

bool line_is_failing(const struct line *line) {
    bool failing = false;
    for (int kind = 0; kind < CHANNELS; kind++)
        failing |= line->channels[kind].back_off > 0 || line->channels[kind].down_since > 0;
    return failing;
}

double line_down_since(const struct line *line) {
    double since = INFINITY;
    for (int kind = 0; kind < CHANNELS; kind++)
        if (line->channels[kind].down_since > 0)
            since = fmin(since, line->channels[kind].down_since);
    return since;
}
