// Sending claims. They wait for the server that issued their lease. But two addresses may be one
// pool, so while that server is down the present one is shown one claim, and gets the rest only if
// it knows the lease.
#include <math.h>

#include "common/log.h"
#include "worker/pool_client/pool_client_private.h"

// Whether another server is being shown one of this one's claims.
static bool is_on_show(const struct link *link, const struct server *issuer) {
    for (const struct server *other = link->servers; other < link->servers + link->count; other++)
        if (other != issuer && other->claimed && other->claimed->server == issuer->number)
            return true;
    return false;
}

static struct held_lease *choose_sample(struct link *link, struct server *server) {
    if (server != link_present(link) || isfinite(line_down_since(&server->line)))
        return NULL;
    for (struct server *issuer = link->servers; issuer < link->servers + link->count; issuer++) {
        struct channel *channel = &issuer->line.channels[CLAIM];
        if (channel->down_since == 0 || server->strangers >> issuer->number & 1 ||
            is_on_show(link, issuer))
            continue;
        struct held_lease *held =
            lease_queue_sample(&link->shift->leases, issuer->number, &server->claims);
        if (held) {
            // Two answers to one claim would take two off the desk.
            client_end(issuer->line.client, &channel->call);
            issuer->claimed = NULL;
            return held;
        }
    }
    return NULL;
}

void link_send_claims(struct link *link, struct server *server, double now) {
    if (!line_is_free(&server->line, CLAIM, now) || is_on_show(link, server))
        return;
    server->claimed = choose_sample(link, server);
    if (!server->claimed)
        server->claimed =
            lease_queue_compose(&link->shift->leases, server->number, &server->claims);
    if (server->claimed)
        line_post(&server->line, CLAIM, claims_encode(&server->claims), 0);
    else
        line_reset(&server->line, CLAIM);
}

static void count_answers(struct shift *shift, const enum claim_status *statuses, size_t count) {
    enum claim_status worst = CLAIM_ACCEPTED;
    size_t refused = 0;
    for (size_t i = 0; i < count; i++) {
        shift->counters.answers[statuses[i]]++;
        refused += statuses[i] > CLAIM_DUPLICATE;
        worst = statuses[i] > worst ? statuses[i] : worst;
    }
    if (refused)
        log_warning("%s: %zu of %zu claims were refused as %s", shift->request.worker, refused,
                    count, claim_status_names[worst]);
}

static void hear_refusal(struct shift *shift, struct server *server, struct held_lease *held) {
    if (held->server != server->number) {
        server->strangers |= 1U << held->server;
    } else if (channel_is_refused_too_often(&server->line.channels[CLAIM])) {
        log_error("%s: giving up a lease and its %zu claims, which the server keeps refusing",
                  shift->request.worker, held->claim_count);
        lease_queue_forfeit(&shift->leases, held);
    }
}

bool link_hear_claims(struct link *link, struct server *server) {
    struct shift *shift = link->shift;
    struct call *call = &server->line.channels[CLAIM].call;
    struct held_lease *held = server->claimed;
    server->claimed = NULL;
    if (call_is_refused_for_good(call))
        hear_refusal(shift, server, held);
    if (!call_succeeded(call))
        return false;
    enum claim_status statuses[CLAIMS_MAX];
    if (!claim_results_decode(call->reply, statuses, server->claims.count, &call->error))
        return fail(&call->error, "the server's answer to claims is malformed: %s",
                    call->error.message);

    size_t issuer = held->server;
    if (issuer != server->number && statuses[0] == CLAIM_UNKNOWN_LEASE) {
        server->strangers |= 1U << issuer;
        return true;
    }
    if (issuer != server->number) {
        server->kin |= 1U << issuer;
        lease_queue_hand_over(&shift->leases, issuer, server->number);
    }
    count_answers(shift, statuses, server->claims.count);
    lease_queue_answered(&shift->leases, held, &server->claims);
    return true;
}
