#include "server/pool/worker_table.h"

#include <assert.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"

// Seconds of silence. A worker asks for a lease at least once a minute, and reports far more often.
enum {
    WORKING_SECONDS = 30,   // Within this, its speed counts towards the pool's.
    RESTING_SECONDS = 90,   // After this, the gap says nothing of its speed.
    HANDOVER_SECONDS = 300, // After this, another token of its account may take its name.
    ACTIVE_SECONDS = 3600,
};

enum { INVALID_BURST_SECONDS = 100 };

static bool is_silent_for(const struct worker *worker, int64_t seconds, int64_t now) {
    return now - worker->record.last_seen > seconds * MICROSECONDS;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

void worker_table_init(struct worker_table *table) {
    *table = (struct worker_table){0};
    TAILQ_INIT(&table->active);
}

void worker_table_destroy(struct worker_table *table) {
    tdestroy(table->by_name, free);
}

struct worker *worker_table_add(struct worker_table *table, const struct worker_record *record) {
    struct worker *worker = allocate(sizeof *worker);
    worker->record = *record;
    if (!record->id)
        worker->record.id = table->last_id + 1;
    table->last_id = MAX(table->last_id, worker->record.id);
    require(tsearch(worker, &table->by_name, compare_names), "out of memory");
    SLIST_INSERT_HEAD(&table->all, worker, among_all);
    return worker;
}

struct worker *worker_table_find(const struct worker_table *table, const char *name) {
    struct worker **found = tfind(name, &table->by_name, compare_names);
    return found ? *found : NULL;
}

struct worker *worker_table_by_id(const struct worker_table *table, int64_t id) {
    struct worker *worker = SLIST_FIRST(&table->all);
    while (worker && worker->record.id != id)
        worker = SLIST_NEXT(worker, among_all);
    assert(worker);
    return worker;
}

void worker_table_touch(struct worker_table *table, struct worker *worker, struct token *token,
                        int64_t now) {
    if (worker->active)
        TAILQ_REMOVE(&table->active, worker, among_active);
    else
        table->active_count++;
    worker->active = true;
    TAILQ_INSERT_TAIL(&table->active, worker, among_active);
    if (token && !worker->counted_by) {
        worker->counted_by = token;
        token->workers++;
    }
    if (worker->record.last_seen && is_silent_for(worker, ONLINE_SECONDS, now))
        worker->interrupted = now;
    if (is_silent_for(worker, RESTING_SECONDS, now))
        worker_rest(worker, NULL);
    worker->record.last_seen = now;
}

void worker_table_expire(struct worker_table *table, int64_t now) {
    for (struct worker *worker;
         (worker = TAILQ_FIRST(&table->active)) && is_silent_for(worker, ACTIVE_SECONDS, now);) {
        TAILQ_REMOVE(&table->active, worker, among_active);
        table->active_count--;
        if (worker->counted_by)
            worker->counted_by->workers--;
        worker->active = false;
        worker->counted_by = NULL;
        memset(worker->vardiff, 0, sizeof worker->vardiff);
    }
}

double worker_table_hashrate(const struct worker_table *table, const struct algo *algo,
                             int64_t now) {
    size_t index = algo_index(algo);
    double sum = 0;
    const struct worker *worker;
    TAILQ_FOREACH (worker, &table->active, among_active)
        if (!is_silent_for(worker, WORKING_SECONDS, now))
            sum += worker->vardiff[index].rate;
    return sum;
}

// "ACCOUNT.RIG" is kept for that account's Stratum miners. The operator's own hosts may have any
// name.
static bool is_reserved(const struct accounts *accounts, const char *name, int64_t own_account) {
    char account[WORKER_NAME_MAX];
    if (own_account == DEFAULT_ACCOUNT || !strchr(name, '.') || strchr(name, '/'))
        return false;
    snprintf(account, sizeof account, "%.*s", (int)strcspn(name, "."), name);
    return strcasecmp(account, accounts_name(accounts, own_account)) != 0;
}

bool worker_may_be_used(const struct accounts *accounts, const char *name,
                        const struct worker *worker, const struct principal *principal, int64_t now,
                        struct error *error) {
    if (!worker)
        return !is_reserved(accounts, name, principal->account) ||
               fail(error, "%s looks like another account's login: give this worker another name",
                    name);
    if (principal->role == ROLE_ADMIN)
        return true;
    if (worker->record.account != principal->account)
        return fail(error, "the worker %s is another account's: give this one another name", name);
    const struct token *token = accounts_token(accounts, worker->record.token);
    return worker->record.token == principal->token || (token && token->revoked) ||
           is_silent_for(worker, HANDOVER_SECONDS, now) ||
           fail(error,
                "the worker %s is another token's, until that is revoked or it has been silent for "
                "five minutes",
                name);
}

void worker_rest(struct worker *worker, const struct algo *except) {
    for (size_t i = 0; algo_at(i); i++)
        if (algo_at(i) != except)
            vardiff_rest(&worker->vardiff[i]);
}

bool worker_count_invalid(struct worker *worker, size_t count, double per_second, int64_t now) {
    double drained = per_second * fmax((double)(now - worker->invalid_at) / MICROSECONDS, 0);
    worker->invalid = fmax(worker->invalid - drained, 0) + (double)count;
    worker->invalid_at = now;
    return worker->invalid > per_second * INVALID_BURST_SECONDS;
}
