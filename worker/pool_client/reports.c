// Sending reports. Each server's pages go under a run of their own, so that they add up even where
// two addresses are one pool, and count once by whichever address they arrive.
#include <math.h>

#include "common/memory.h"
#include "worker/pool_client/pool_client_private.h"

void link_call_for_reports(struct link *link) {
    for (struct server *server = link->servers; server < link->servers + link->count; server++) {
        for (size_t algo = 0; algo_at(algo); algo++) {
            struct algo_counters *counts = &link->shift->counters.by_server[server->number][algo];
            bool standing = server == link_present(link) && algo == link->shift->algo &&
                            counts->seconds.elapsed > 0;
            server->report_owed[algo] |= counts->changed || standing;
            counts->reported |= server->report_owed[algo];
            counts->changed = false;
        }
    }
}

static cJSON *compose(const struct link *link, size_t server, size_t algo) {
    const struct shift *shift = link->shift;
    const struct algo_counters *counts = &shift->counters.by_server[server][algo];
    struct report report = {
        .algo = algo_at(algo),
        .hashes = counts->hashes,
        .seconds = counters_duty(counts),
        .celsius = link->readings.celsius,
        .watts = link->readings.watts,
        .throttles = link->readings.throttles,
    };
    COPY_TEXT(report.worker, shift->request.worker);
    snprintf(report.run, sizeof report.run, "%s-%zu", link->run, server);
    COPY_TEXT(report.device, shift->device->model);
    COPY_TEXT(report.fault, shift->fault);
    return report_encode(&report);
}

static bool speaks_for(const struct server *server, const struct server *other) {
    return other == server ||
           (server->kin >> other->number & 1 && isfinite(line_down_since(&other->line)) &&
            !line_is_failing(&server->line));
}

void link_send_report(struct link *link, struct server *server, double now) {
    if (!line_is_free(&server->line, REPORT, now))
        return;
    for (struct server *owed = link->servers; owed < link->servers + link->count; owed++) {
        for (size_t algo = 0; algo_at(algo); algo++) {
            if (owed->report_owed[algo] && speaks_for(server, owed)) {
                server->reporting = &owed->report_owed[algo];
                *server->reporting = false;
                server->reporting_fault = *link->shift->fault;
                line_post(&server->line, REPORT, compose(link, owed->number, algo), 0);
                return;
            }
        }
    }
    line_reset(&server->line, REPORT);
}

bool link_hear_report(struct link *link, struct server *server) {
    bool succeeded = call_succeeded(&server->line.channels[REPORT].call);
    *server->reporting |= !succeeded;
    link->fault_told |= succeeded && server->reporting_fault;
    return succeeded;
}
