#include "server/pool/worker_table.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"

enum { HANDOVER_SECONDS = 300, ALLOWANCE_SECONDS = 100 };

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

void registry_destroy(struct registry *registry) {
    tdestroy(registry->by_name, free);
}

struct known_worker *registry_add(struct registry *registry, const struct worker_record *record) {
    struct known_worker *known = allocate(sizeof *known);
    known->record = *record;
    if (!record->id)
        known->record.id = registry->last_id + 1;
    registry->last_id = MAX(registry->last_id, known->record.id);
    require(tsearch(known, &registry->by_name, compare_names), "out of memory");
    SLIST_INSERT_HEAD(&registry->all, known, link);
    return known;
}

struct known_worker *registry_find(const struct registry *registry, const char *name) {
    struct known_worker **found = tfind(name, &registry->by_name, compare_names);
    return found ? *found : NULL;
}

// "ACCOUNT.RIG" is kept for that account's Stratum miners. The operator's own hosts may have any
// name.
static bool is_reserved(const struct accounts *accounts, const char *name,
                        struct principal principal) {
    char account[WORKER_NAME_MAX];
    if (principal.account == DEFAULT_ACCOUNT || !strchr(name, '.') || strchr(name, '/'))
        return false;
    snprintf(account, sizeof account, "%.*s", (int)strcspn(name, "."), name);
    return strcasecmp(account, accounts_name(accounts, principal.account)) != 0;
}

bool registry_may_use(const struct accounts *accounts, const char *name,
                      const struct known_worker *known, struct principal principal, int64_t now,
                      struct error *error) {
    if (!known)
        return !is_reserved(accounts, name, principal) ||
               fail(error, "%s looks like another account's login: give this worker another name",
                    name);
    const struct worker_record *worker = &known->record;
    const struct token *token = accounts_token(accounts, worker->token);
    if (principal.role == ROLE_ADMIN)
        return true;
    if (worker->account != principal.account)
        return fail(error, "the worker %s is another account's: give this one another name", name);
    return worker->token == principal.token || (token && token->revoked) ||
           now - worker->last_seen > HANDOVER_SECONDS * MICROSECONDS ||
           fail(error,
                "the worker %s is another token's, until that is revoked or it has been silent for "
                "five minutes",
                name);
}

bool registry_count_invalid(struct known_worker *known, size_t count, double per_second,
                            int64_t now) {
    double drained = per_second * fmax((double)(now - known->invalid_at) / MICROSECONDS, 0);
    known->invalid = fmax(known->invalid - drained, 0) + (double)count;
    known->invalid_at = now;
    return known->invalid > per_second * ALLOWANCE_SECONDS;
}
