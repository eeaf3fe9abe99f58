// A scheduler with a fake clock, and workers that find nothing, for the tests of factoring's rules.
#pragma once

#include "tests/unit/testing.h"

#include <limits.h>
#include <math.h>

#include "common/clock.h"
#include "common/memory.h"
#include "server/pool/ecm/scheduler.h"

#define SECOND MICROSECONDS
#define START (1000 * SECOND)

enum { GPU = 1, OTHER_GPU, CPU, WORKERS = CPU, LEASE_SECONDS = 20 };

struct fixture {
    struct pool_rules rules;
    struct ecm_scheduler scheduler;
    int64_t now;
};

static void ignore_batch(void *context, int64_t batch) {}

static int open_fixture(void **state) {
    struct fixture *fixture = *state = allocate(sizeof *fixture);
    *fixture = (struct fixture){.rules.lease_seconds = LEASE_SECONDS, .now = START};
    scheduler_init(&fixture->scheduler, &fixture->rules, ignore_batch, NULL);
    return 0;
}

static int close_fixture(void **state) {
    scheduler_destroy(&((struct fixture *)*state)->scheduler);
    free(*state);
    return 0;
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, open_fixture, close_fixture)

static struct scheduled_batch *assign(struct fixture *fixture, uint32_t worker, uint32_t capacity,
                                      uint32_t rounds) {
    struct batch_request request = {.capacities = {{512, capacity}, {2048, capacity}},
                                    .capacity_count = 2,
                                    .stage2 = ECM_STAGE2_VERSION};
    scheduler_learn(scheduler_worker(&fixture->scheduler, worker), &request, fixture->now);
    return scheduler_assign(&fixture->scheduler, worker, rounds, INT_MIN, fixture->now);
}

// Sends the batch's first `most` results, each off by `error`. Returns how many were first.
static uint32_t deliver(struct fixture *fixture, struct scheduled_batch *batch, uint32_t most,
                        unsigned error) {
    struct batch_results results;
    batch_results_init(&results, most < batch->curves ? most : batch->curves);
    struct curve_place *places = allocate(results.count * sizeof *places);
    for (uint32_t i = 0; i < results.count; i++)
        results.curves[i].has_x = true;
    assert_true(scheduler_place_results(batch, &results, places, &(struct error){""}));
    uint32_t firsts = 0;
    for (uint32_t i = 0; i < results.count; i++) {
        mpz_set_ui(results.curves[i].x, places[i].index + error);
        firsts += places[i].number &&
                  scheduler_add_result(&fixture->scheduler, batch, places[i], &results.curves[i],
                                       fixture->now) == RESULT_FIRST;
    }
    free(places);
    batch_results_destroy(&results);
    if (!scheduler_wants_batch(batch))
        scheduler_finish(&fixture->scheduler, batch, fixture->now);
    return firsts;
}

static void run(struct fixture *fixture, struct scheduled_batch *batch, double seconds) {
    fixture->now += llround(seconds * SECOND);
    deliver(fixture, batch, UINT32_MAX, 0);
}
