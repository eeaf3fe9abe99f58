#include "server/upstream/daemon/daemon.h"

void daemon_start(struct upstream *upstream, const struct daemon_functions *functions) {
    struct daemon *node = daemon_of(upstream);
    node->functions = functions;
    templates_start(node);
    submit_start(node);
    tracker_start(node);
}

void daemon_tick(struct upstream *upstream, double now) {
    struct daemon *node = daemon_of(upstream);
    templates_tick(node, now);
    submit_tick(node, now);
    if (tracker_is_due(node, now)) {
        submit_leftovers(node);
        tracker_begin_pass(node, now);
    }
}

void daemon_stop(struct upstream *upstream) {
    struct daemon *node = daemon_of(upstream);
    templates_stop(node);
    submit_stop(node);
    tracker_stop(node);
}

bool daemon_check_files(const struct upstream_settings *settings, struct error *error) {
    return node_login_read(&(struct node_login){0}, settings, error);
}
