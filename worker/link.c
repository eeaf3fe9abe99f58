// The link's thread: all that a device process says to the server, on four channels that each
// have at most one call out. A long poll hears of new jobs, a fetch gets the next lease ahead of
// time, and the other two carry claims and reports.
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/random.h"
#include "worker/shift.h"

enum { POLL_SECONDS = 30, CALL_SECONDS = 15, LOG_SECONDS = 30, FAREWELL_SECONDS = 3 };

#define TICK_SECONDS 0.25
#define BACK_OFF_MIN 0.2
#define BACK_OFF_MAX 5.0

enum { POLL, FETCH, CLAIM, REPORT, CHANNELS };

struct channel {
    struct call call;
    double started, not_before, back_off;
    char job[JOB_ID_MAX];   // The job that was current when a poll or fetch began.
    struct error complaint; // The last one logged, so that it is logged once.
};

struct link {
    struct shift *shift;
    struct channel channels[CHANNELS];
    struct claims claims;
    size_t next_report; // The algorithm to report on next in this round; ALGO_MAX between rounds.
    double report_due, log_due, give_up;
    bool reported_last, admitted, dry, warned_of_twin;
    struct error *error;
    bool failed;
};

static void begin_stopping(struct link *link) {
    if (link->shift->stopping)
        return;
    link->shift->stopping = true;
    link->give_up = clock_steady() + FAREWELL_SECONDS;
    desk_drop(&link->shift->desk, NULL);
    client_end(link->shift->client, &link->channels[POLL].call);
    for (int i = 0; i < CHANNELS; i++)
        link->channels[i].not_before = 0;
}

static bool is_free(const struct channel *channel, double now) {
    return channel->call.state == CALL_IDLE && now >= channel->not_before;
}

static void post(struct link *link, int channel, const char *path, cJSON *body, double seconds) {
    link->channels[channel].started = clock_steady();
    client_start(link->shift->client, &link->channels[channel].call, "POST", path, body, seconds);
}

static void ask_for_work(struct link *link, int channel) {
    struct work_request request = link->shift->request;
    COPY_TEXT(link->channels[channel].job, desk_job(&link->shift->desk));
    if (channel == POLL) {
        COPY_TEXT(request.after_job, link->channels[channel].job);
        request.wait_seconds = POLL_SECONDS;
    }
    post(link, channel, "/v1/work", work_request_encode(&request),
         request.wait_seconds + CALL_SECONDS);
}

static bool should_fetch(const struct link *link, double now) {
    const struct shift *shift = link->shift;
    // With no job, a poll is itself a request for a lease.
    bool polling_for_one = !shift->desk.current && !*link->channels[POLL].job;
    return !link->dry && !polling_for_one &&
           desk_wants_lease(&shift->desk, shift->request.speeds[shift->algo], now);
}

static void send_next_report(struct link *link, double now) {
    struct shift *shift = link->shift;
    bool last = shift->miner_done && !link->reported_last;
    if (link->next_report == ALGO_MAX && (now >= link->report_due || last)) {
        link->next_report = 0;
        link->report_due = now + shift->report_seconds;
        link->reported_last = shift->miner_done;
    }
    while (link->next_report < ALGO_MAX && shift->reports[link->next_report].seconds.elapsed == 0)
        link->next_report++;
    if (link->next_report == ALGO_MAX)
        return;
    shift_book(shift);
    // The device's clock and the host's differ by a hair.
    struct report report = shift->reports[link->next_report];
    report.seconds.busy = fmin(report.seconds.busy, report.seconds.elapsed);
    // NVML can take milliseconds, which the miner must not wait for.
    pthread_mutex_unlock(&shift->mutex);
    struct readings readings = sensors_read(shift->device->sensors);
    pthread_mutex_lock(&shift->mutex);
    report.celsius = readings.celsius;
    report.watts = readings.watts;
    post(link, REPORT, "/v1/reports", report_encode(&report), CALL_SECONDS);
}

static void start_calls(struct link *link, double now) {
    struct shift *shift = link->shift;
    if (!shift->stopping && is_free(&link->channels[POLL], now))
        ask_for_work(link, POLL);
    if (!shift->stopping && is_free(&link->channels[FETCH], now) && should_fetch(link, now))
        ask_for_work(link, FETCH);
    if (is_free(&link->channels[CLAIM], now) && desk_compose(&shift->desk, &link->claims, now))
        post(link, CLAIM, "/v1/claims", claims_encode(&link->claims), CALL_SECONDS);
    if (is_free(&link->channels[REPORT], now))
        send_next_report(link, now);
}

// A poll that ends early with no news was pushed out by another under the same name.
static void pace_polls(struct link *link, double now) {
    struct channel *poll = &link->channels[POLL];
    poll->not_before = poll->started + TICK_SECONDS;
    if (now < poll->started + POLL_SECONDS / 2.0 && !link->warned_of_twin) {
        link->warned_of_twin = true;
        log_warning("%s: a wait was cut short; is another worker using this name?",
                    link->shift->request.worker);
    }
}

static bool hear_work(struct link *link, int index, double now) {
    struct shift *shift = link->shift;
    struct channel *channel = &link->channels[index];
    const cJSON *reply = channel->call.reply;
    struct lease lease;
    if (!reply || cJSON_HasObjectItem(reply, "idle")) {
        link->dry |= index == FETCH;
        if (index == POLL && reply && *channel->job)
            desk_drop(&shift->desk, channel->job);
        else if (index == POLL)
            pace_polls(link, now);
        return true;
    }
    if (!lease_decode(reply, &lease, &channel->call.error))
        return fail(&channel->call.error, "the server's lease is malformed: %s",
                    channel->call.error.message);
    if (!shift->request.algos[algo_index(lease.terms.algo)])
        return fail(&channel->call.error, "the server leased an algorithm that was not asked for");
    link->dry = false;
    if (index == POLL)
        desk_take_polled(&shift->desk, &lease, channel->job, now);
    else
        desk_take_fetched(&shift->desk, &lease, channel->job, now);
    if (shift->stopping)
        desk_drop(&shift->desk, NULL);
    return true;
}

static bool hear_claims(struct link *link, double now) {
    struct shift *shift = link->shift;
    struct call *call = &link->channels[CLAIM].call;
    enum claim_status statuses[CLAIMS_MAX];
    size_t count = link->claims.count, refused = 0;
    if (!claim_results_decode(call->reply, statuses, count, &call->error))
        return fail(&call->error, "the server's answer to claims is malformed: %s",
                    call->error.message);
    enum claim_status worst = CLAIM_ACCEPTED;
    for (size_t i = 0; i < count; i++) {
        shift->answers[statuses[i]]++;
        refused += statuses[i] > CLAIM_DUPLICATE;
        worst = statuses[i] > worst ? statuses[i] : worst;
    }
    if (refused)
        log_warning("%s: %zu of %zu claims were refused as %s", shift->request.worker, refused,
                    count, claim_status_names[worst]);
    desk_answered(&shift->desk, &link->claims, now);
    return true;
}

static void set_away(struct link *link, bool away) {
    struct shift *shift = link->shift;
    if (shift->server_away && !away) {
        log_info("%s: the server is back", shift->request.worker);
        link->dry = false;
        for (int i = 0; i < CHANNELS; i++)
            link->channels[i].not_before = 0;
    }
    shift_book(shift);
    shift->server_away = away;
}

// The jitter keeps a farm from coming back all at once.
static void back_off(struct link *link, struct channel *channel, double now) {
    const struct call *call = &channel->call;
    if ((call->status == 401 || call->status == 403) && !link->admitted) {
        *link->error = call->error;
        link->failed = true;
        return;
    }
    bool news = call->status ? strcmp(channel->complaint.message, call->error.message) != 0
                             : !link->shift->server_away;
    if (news)
        log_warning("%s: %s; trying again", link->shift->request.worker, call->error.message);
    channel->complaint = call->error;
    if (!call->status)
        set_away(link, true);
    uint16_t jitter;
    random_fill(&jitter, sizeof jitter);
    channel->back_off = fmin(fmax(2 * channel->back_off, BACK_OFF_MIN), BACK_OFF_MAX);
    channel->not_before = now + channel->back_off * (0.5 + jitter / 131072.0);
}

static void finish_call(struct link *link, int index, double now) {
    struct channel *channel = &link->channels[index];
    bool answered = call_succeeded(&channel->call);
    if (answered) {
        link->admitted = true;
        set_away(link, false);
    }
    if (answered && index == REPORT)
        link->next_report++;
    else if (answered)
        answered = index == CLAIM ? hear_claims(link, now) : hear_work(link, index, now);

    if (answered) {
        channel->back_off = 0;
        channel->complaint = (struct error){""};
    } else {
        back_off(link, channel, now);
    }
    client_end(link->shift->client, &channel->call);
}

static bool is_finished(const struct link *link, double now) {
    const struct shift *shift = link->shift;
    bool all_told = link->reported_last && link->next_report == ALGO_MAX &&
                    !shift->desk.in_message && link->channels[FETCH].call.state == CALL_IDLE;
    bool hopeless = link->failed || (shift->server_away && shift->desk.claim_count == 0);
    return shift->miner_done && (all_told || hopeless || now >= link->give_up);
}

static void turn(struct link *link, int stop) {
    struct shift *shift = link->shift;
    pthread_mutex_unlock(&shift->mutex);
    client_wait(shift->client, stop, TICK_SECONDS);
    pthread_mutex_lock(&shift->mutex);

    double now = clock_steady();
    for (int i = 0; i < CHANNELS; i++)
        if (link->channels[i].call.state == CALL_FINISHED)
            finish_call(link, i, now);
    if (eventfd_read(stop, &(eventfd_t){0}) == 0 || link->failed || shift->miner_done)
        begin_stopping(link);
    pthread_cond_signal(&shift->changed);
    if (now >= link->log_due) {
        link->log_due = now + LOG_SECONDS;
        shift_log(shift, "so far");
    }
    start_calls(link, now);
}

bool link_run(struct shift *shift, int stop, struct error *error) {
    double now = clock_steady();
    struct link link = {
        .shift = shift,
        .next_report = ALGO_MAX,
        .report_due = now + 1,
        .log_due = now + LOG_SECONDS,
        .error = error,
    };
    start_calls(&link, now);
    do
        turn(&link, stop);
    while (!is_finished(&link, clock_steady()));

    for (int i = 0; i < CHANNELS; i++)
        client_end(shift->client, &link.channels[i].call);
    if (shift->desk.claim_count > 0)
        log_warning("%s: stopping with %zu claims unanswered", shift->request.worker,
                    shift->desk.claim_count);
    if (!link.failed)
        shift_log(shift, "stopped");
    return !link.failed;
}
