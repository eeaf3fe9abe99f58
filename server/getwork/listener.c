#include "server/getwork/listener.h"

#include <netdb.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "server/getwork/sessions.h"
#include "server/http/router.h"

enum {
    WORK_SIZE = ID_SIZE + HEADER_SIZE,
    WAIT_SECONDS = 3, // For a header, which may have to be fetched.
    RETRY_MILLISECONDS = 5,
};

struct waiter {
    struct http_request *request;
    double deadline;
    TAILQ_ENTRY(waiter) link;
};

struct getwork_listener {
    struct coordinator *coordinator;
    const struct getwork_settings *settings;
    const uint64_t *first_difficulty;
    struct http_listener *http;
    struct guests guests;
    TAILQ_HEAD(, waiter) waiters;
    uv_timer_t retry;
    void (*closed)(void *context);
    void *closed_context;
};

static struct getwork_listener *listener_of(const struct http_request *request) {
    return request->service->context;
}

// In siad's form. ccminer ignores a GET's status, and would mine any answer as long as work is.
static void refuse(struct http_request *request, unsigned status, const char *cause) {
    struct error words;
    error_set(&words, "%s", cause);
    text_to_ascii(words.message);
    for (char *quote; (quote = strpbrk(words.message, "\"\\"));)
        *quote = '\'';
    if (!request->body)
        words.message[WORK_SIZE - sizeof "{\"message\":\"\"}"] = '\0';
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "message", words.message);
    http_reply(request, status, json);
}

static const char *argument(const struct http_request *request, const char *name) {
    const char *value =
        MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
    return value && *value ? value : NULL;
}

// What tells apart the miners that give no name: 10.0.0.7 becomes "at-10-0-0-7".
static void name_by_address(const struct http_request *request, char *name, size_t size) {
    const struct sockaddr *address =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
            ->client_addr;
    char host[INET6_ADDRSTRLEN] = "";
    getnameinfo(address, sizeof(struct sockaddr_in6), host, sizeof host, NULL, 0, NI_NUMERICHOST);
    snprintf(name, size, "at-%s", host);
    for (char *mark; (mark = strpbrk(name, ".:%"));)
        *mark = '-';
}

// Each of these two refuses the request if it fails.
static bool identify(struct http_request *request, struct miner *miner) {
    const struct getwork_listener *listener = listener_of(request);
    const char *token = argument(request, "address");
    *miner = (struct miner){.first_difficulty = *listener->first_difficulty,
                            .least_difficulty = CCMINER_SIA_DIFFICULTY};
    if (token)
        miner->principal = coordinator_identify(listener->coordinator, token);
    else if (*listener->settings->account)
        miner->principal =
            coordinator_vouch_for(listener->coordinator, listener->settings->account);
    if (principal_may_work(&miner->principal))
        return true;
    refuse(request, MHD_HTTP_UNAUTHORIZED,
           "address must be one of this pool's tokens for workers: ?address=TOKEN&worker=NAME");
    return false;
}

static struct guest *greet(struct http_request *request, struct miner *miner) {
    struct getwork_listener *listener = listener_of(request);
    const char *token = argument(request, "address"), *rig = argument(request, "worker");
    char place[WORKER_NAME_MAX];
    // Some put their token in both, and a worker's name is public.
    if (!rig || (token && strstr(rig, token))) {
        name_by_address(request, place, sizeof place);
        rig = place;
    }
    struct error error;
    if (!miners_enrol(listener->coordinator, miner, rig, &error)) {
        refuse(request, MHD_HTTP_FORBIDDEN, error.message);
        return NULL;
    }
    struct guest *guest = guests_greet(&listener->guests, miner, clock_steady());
    if (!guest)
        refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
               "this door has as many miners as it can hold");
    return guest;
}

// Returns false, having answered nothing, if the request must wait.
static bool give_header(struct http_request *request) {
    struct coordinator *coordinator = listener_of(request)->coordinator;
    struct miner miner;
    struct guest *guest = identify(request, &miner) ? greet(request, &miner) : NULL;
    struct signed_lease lease;
    if (!guest)
        return true;
    if (!miners_job(coordinator)) {
        refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "there is no work: no node is being mined");
        return true;
    }
    if (!miners_lease(coordinator, &guest->miner, &lease))
        return false;
    guest_remember(guest, &lease);
    uint8_t work[WORK_SIZE];
    memcpy(work, lease.terms.target, ID_SIZE);
    memcpy(&work[ID_SIZE], lease.terms.template_bytes, HEADER_SIZE);
    http_send_bytes(request, MHD_HTTP_OK, "application/octet-stream", work, sizeof work);
    return true;
}

static void on_retry(uv_timer_t *timer) {
    struct getwork_listener *listener = timer->data;
    for (struct waiter *waiter = TAILQ_FIRST(&listener->waiters), *next; waiter; waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        if (!give_header(waiter->request)) {
            if (clock_steady() < waiter->deadline)
                return;
            refuse(waiter->request, MHD_HTTP_SERVICE_UNAVAILABLE,
                   "the node has no fresh header to give: ask less often");
        }
        TAILQ_REMOVE(&listener->waiters, waiter, link);
        free(waiter);
    }
    uv_timer_stop(timer);
}

static void route_get(struct http_request *request) {
    struct getwork_listener *listener = listener_of(request);
    if (TAILQ_EMPTY(&listener->waiters)) {
        if (give_header(request))
            return;
        uv_timer_start(&listener->retry, on_retry, RETRY_MILLISECONDS, RETRY_MILLISECONDS);
    }
    struct waiter *waiter = allocate(sizeof *waiter);
    *waiter = (struct waiter){request, clock_steady() + WAIT_SECONDS};
    TAILQ_INSERT_TAIL(&listener->waiters, waiter, link);
}

struct pending_share {
    struct http_request *request;
    struct error out_of_range;
};

static void answer_share(struct pending_share *pending, unsigned status, const char *cause) {
    if (cause)
        refuse(pending->request, status, cause);
    else
        http_send(pending->request, MHD_HTTP_NO_CONTENT, "");
    free(pending);
}

static void answer_unavailable(void *pending, const char *cause) {
    answer_share(pending, MHD_HTTP_SERVICE_UNAVAILABLE, cause);
}

static void answer_refused(void *pending, enum refusal refusal, const char *cause) {
    answer_share(pending, MHD_HTTP_FORBIDDEN, cause);
}

static void answer_judged(void *context, const enum claim_status *statuses, size_t count) {
    struct pending_share *pending = context;
    const char *const refusals[CLAIM_STATUSES] = {
        [CLAIM_DUPLICATE] = "duplicate share",
        [CLAIM_STALE] = "stale share",
        [CLAIM_LOW_DIFFICULTY] = "low difficulty share: the header does not meet the target",
        [CLAIM_OUT_OF_RANGE] = pending->out_of_range.message,
        [CLAIM_UNKNOWN_LEASE] = "header is old, or was changed outside its nonce",
    };
    answer_share(pending, MHD_HTTP_BAD_REQUEST, refusals[*statuses]);
}

static void route_post(struct http_request *request) {
    static const struct caller_functions functions = {
        .unavailable = answer_unavailable, .refused = answer_refused, .judged = answer_judged};
    struct coordinator *coordinator = listener_of(request)->coordinator;
    struct miner miner;
    if (!identify(request, &miner))
        return;
    if (request->body_size < HEADER_SIZE) {
        refuse(request, MHD_HTTP_BAD_REQUEST, "the body must be a header's 80 bytes");
        return;
    }
    uint8_t template_bytes[TEMPLATE_MAX], nonce[NONCE_MAX];
    header_part(coordinator_algo(coordinator), (const uint8_t *)request->body, template_bytes,
                nonce);
    const struct guest *guest = greet(request, &miner);
    const struct signed_lease *lease = guest ? guest_recall(guest, template_bytes) : NULL;
    if (!lease)
        miners_rescue(coordinator, &miner, template_bytes, nonce);
    if (!guest)
        return;
    struct pending_share *pending = allocate(sizeof *pending);
    pending->request = request;
    bool in_range = lease && miners_check_factor(lease, nonce, &pending->out_of_range);
    miners_claim(coordinator, lease, in_range ? nonce : NULL,
                 (struct caller){pending, &functions, miner.principal});
}

static bool admit(struct http_request *request, const char *method, const char *path) {
    static const struct route routes[] = {
        {"GET", "/miner/header", ACCESS_OPEN, route_get},
        {"POST", "/miner/header", ACCESS_OPEN, route_post},
    };
    path += strncmp(path, "//", 2) == 0; // ccminer adds a slash to a URL that ends in one.
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++)
        if (strcmp(route->method, method) == 0 && strcmp(route->path, path) == 0)
            request->route = route;
    if (!request->route)
        refuse(request, MHD_HTTP_NOT_FOUND, "this port serves GET and POST /miner/header alone");
    return request->route;
}

unsigned getwork_connection_limit(const struct getwork_settings *settings) {
    return *settings->address.host ? MIN(connection_limit() / 4, 4 * GUESTS_MAX) : 0;
}

struct getwork_listener *getwork_listener_open(struct http_service service,
                                               const struct getwork_settings *settings,
                                               const uint64_t *first_difficulty,
                                               struct error *error) {
    struct listen_socket listening;
    if (!listen_socket_open(&listening, &settings->address, error))
        return NULL;
    struct getwork_listener *listener = allocate(sizeof *listener);
    *listener = (struct getwork_listener){service.coordinator, settings, first_difficulty,
                                          .retry.data = listener};
    service = (struct http_service){service.loop,     service.coordinator,
                                    service.settings, .room = getwork_connection_limit(settings),
                                    .admit = admit,   .context = listener};
    if (!(listener->http = http_listener_open(listening.socket, &service, error))) {
        free(listener);
        return NULL;
    }
    guests_init(&listener->guests);
    TAILQ_INIT(&listener->waiters);
    uv_timer_init(service.loop, &listener->retry);
    if (!listening.loopback)
        log_warning("the tokens of /miner/header will cross the network in clear text");
    log_info("Sia miners can ask http://%s/miner/header", address_text(&listening.bound).text);
    return listener;
}

static void free_door(uv_handle_t *timer) {
    free(timer->data);
}

static void on_closed(void *context) {
    struct getwork_listener *listener = context;
    guests_destroy(&listener->guests);
    uv_close((uv_handle_t *)&listener->retry, free_door);
    listener->closed(listener->closed_context);
}

void getwork_listener_close(struct getwork_listener *listener, void (*closed)(void *context),
                            void *context) {
    listener->closed = closed;
    listener->closed_context = context;
    http_listener_close(listener->http, on_closed, listener);
}
