#include "tests/load/load.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "tests/load/connection.h"

enum { WORKERS_A_HOST = 8, EVENTS_MAX = 256 };

struct claimer {
    struct connection connection;
    struct lease lease;
    uint64_t next_offset;
    double asked; // When its request left; 0 while it rests.
    STAILQ_ENTRY(claimer) link;
};

struct load {
    const struct load_plan *plan;
    struct load_tally *tally;
    struct claimer *claimers;
    STAILQ_HEAD(, claimer) resting;
    uint64_t sent;
    int epoll;
    char *all_accepted; // The usual answer, which is compared and need not be parsed.
};

static bool take_lease(const struct load_plan *plan, struct connection *connection, size_t number,
                       struct lease *lease, struct error *error) {
    char body[256];
    snprintf(body, sizeof body, "{\"worker\":\"load%zu/gpu%zu\",\"algos\":[\"%s\"]}",
             number / WORKERS_A_HOST, number % WORKERS_A_HOST, plan->algo->name);
    if (!connection_post(connection, "/v1/work", plan->token, body, error))
        return false;
    struct answer answer = {0};
    while (!answer.status)
        if (!connection_read(connection, &answer, error))
            return false;
    cJSON *json = json_parse(answer.body, answer.body_size, error);
    bool leased = json && lease_decode(json, lease, error);
    cJSON_Delete(json);
    if (!leased)
        return fail(error, "expected a lease, and got %d %.300s", answer.status, answer.body);
    return lease->terms.difficulty == 1 ||
           fail(error, "not every nonce is a share: start the server with --share-difficulty 1");
}

static bool take_leases(struct load *load, struct error *error) {
    struct connection connection = {0};
    bool going = connection_open(&connection, &load->plan->server, error);
    for (size_t i = 0; going && i < load->plan->connections; i++)
        going = take_lease(load->plan, &connection, i, &load->claimers[i].lease, error);
    connection_close(&connection);
    return going;
}

static bool connect_all(struct load *load, struct error *error) {
    const struct load_plan *plan = load->plan;
    for (size_t i = 0; i < plan->connections; i++) {
        struct claimer *claimer = &load->claimers[i];
        struct epoll_event event = {EPOLLIN, {claimer}};
        if (!connection_open(&claimer->connection, *plan->echo.host ? &plan->echo : &plan->server,
                             error))
            return false;
        if (epoll_ctl(load->epoll, EPOLL_CTL_ADD, claimer->connection.socket, &event) != 0)
            return fail(error, "cannot watch a connection: %s", strerror(errno));
        STAILQ_INSERT_TAIL(&load->resting, claimer, link);
    }
    return true;
}

static bool send_claims(struct load *load, struct error *error) {
    struct claimer *claimer = STAILQ_FIRST(&load->resting);
    STAILQ_REMOVE_HEAD(&load->resting, link);
    char body[LEASE_ID_MAX + 64 + CLAIMS_MAX * sizeof "\"18446744073709551615\""];
    char *end =
        stpcpy(stpcpy(stpcpy(body, "{\"lease\":\""), claimer->lease.id), "\",\"offsets\":[");
    for (uint64_t i = 0; i < load->plan->claims; i++) {
        end = stpcpy(end, i ? ",\"" : "\"");
        end = stpcpy(stpcpy(end, decimal_text(claimer->next_offset++).text), "\"");
    }
    stpcpy(end, "]}");
    load->sent++;
    claimer->asked = clock_steady();
    return connection_post(&claimer->connection, "/v1/claims", load->plan->token, body, error);
}

static bool count_answer(struct load *load, const struct answer *answer, struct error *error) {
    size_t count = load->plan->claims;
    if (answer->status == 503) {
        load->tally->unavailable++;
        return strstr(answer->head, "\r\nRetry-After: ") || fail(error, "a 503 has no Retry-After");
    }
    if (answer->status != 200)
        return fail(error, "claims were answered with %d %.300s", answer->status, answer->body);
    if (strcmp(answer->body, load->all_accepted) == 0) {
        load->tally->statuses[CLAIM_ACCEPTED] += count;
        return true;
    }
    enum claim_status statuses[CLAIMS_MAX];
    cJSON *json = json_parse(answer->body, answer->body_size, error);
    bool understood = json && claim_results_decode(json, statuses, count, error);
    cJSON_Delete(json);
    for (size_t i = 0; understood && i < count; i++)
        load->tally->statuses[statuses[i]]++;
    return understood || fail(error, "the answer to claims is broken: %s", error->message);
}

static bool read_answer(struct load *load, struct claimer *claimer, struct error *error) {
    struct answer answer;
    if (!connection_read(&claimer->connection, &answer, error))
        return false;
    if (!answer.status)
        return true;
    if (claimer->asked == 0)
        return fail(error, "an answer came to no request");
    latency_add(&load->tally->latency, clock_steady() - claimer->asked);
    claimer->asked = 0;
    STAILQ_INSERT_TAIL(&load->resting, claimer, link);
    return count_answer(load, &answer, error);
}

// Waits up to `seconds` for answers, or with INFINITY until one comes.
static bool read_answers(struct load *load, double seconds, struct error *error) {
    struct epoll_event events[EVENTS_MAX];
    int count = epoll_wait(load->epoll, events, EVENTS_MAX,
                           (int)ceil(1000 * fmin(seconds, ANSWER_SECONDS_MAX)));
    if (count == 0 && isinf(seconds))
        return fail(error, "there has been no answer for %d s", ANSWER_SECONDS_MAX);
    for (int i = 0; i < count; i++)
        if (!read_answer(load, events[i].data.ptr, error))
            return false;
    return true;
}

// When the next request is to leave, in seconds from the start.
static double next_due(const struct load *load, double now) {
    const struct load_plan *plan = load->plan;
    double due = plan->pace > 0 ? fmax((double)load->sent / plan->pace, now) : now;
    return due < plan->seconds && !STAILQ_EMPTY(&load->resting) ? due : INFINITY;
}

static bool drive(struct load *load, struct error *error) {
    for (double began = clock_steady();;) {
        double now = load->tally->seconds = clock_steady() - began, due;
        while ((due = next_due(load, now)) <= now)
            if (!send_claims(load, error))
                return false;
        if (isinf(due) && load->tally->latency.count == load->sent)
            return true;
        if (!read_answers(load, due - now, error))
            return false;
    }
}

static char *print_all_accepted(size_t count) {
    enum claim_status statuses[CLAIMS_MAX];
    for (size_t i = 0; i < count; i++)
        statuses[i] = CLAIM_ACCEPTED;
    cJSON *json = claim_results_encode(statuses, count);
    char *text = json_print(json);
    cJSON_Delete(json);
    return text;
}

bool load_run(const struct load_plan *plan, struct load_tally *tally, struct error *error) {
    struct load load = {
        .plan = plan,
        .tally = tally,
        .claimers = allocate(plan->connections * sizeof *load.claimers),
        .resting = STAILQ_HEAD_INITIALIZER(load.resting),
        .epoll = epoll_create1(0),
        .all_accepted = print_all_accepted(plan->claims),
    };
    bool done = take_leases(&load, error) && connect_all(&load, error) && drive(&load, error);
    for (size_t i = 0; i < plan->connections; i++)
        connection_close(&load.claimers[i].connection);
    close(load.epoll);
    free(load.claimers);
    free(load.all_accepted);
    return done;
}
