// Testing new factors and cofactors for primality, and splitting the small composites among them,
// a few at a time and off the loop.
#include <stdlib.h>

#include "common/memory.h"
#include "db/ecm/store.h"
#include "proto/ecm/small_factors.h"
#include "server/coordinator/factoring/private.h"

enum { TESTS_AT_ONCE = 32 }; // Half a second at most, which a shutdown must wait for.

struct primality_tests {
    uv_work_t work;
    struct coordinator *coordinator;
    size_t count;
    struct tested_part {
        struct curve_name name;
        mpz_t value;
        bool prime;
        struct parts divisors; // That small_factors_find() gave.
    } parts[TESTS_AT_ONCE];
};

static void keep_divisor(void *divisors, const mpz_t divisor) {
    parts_add(divisors, divisor, 1, PRIMALITY_UNTESTED);
}

static void test(uv_work_t *work) {
    struct primality_tests *tests = CONTAINER_OF(work, struct primality_tests, work);
    for (struct tested_part *part = tests->parts; part < tests->parts + tests->count; part++) {
        part->prime = number_is_prime(part->value);
        if (!part->prime)
            small_factors_find(part->value, keep_divisor, &part->divisors);
    }
}

static void take_test(struct coordinator *coordinator, const struct tested_part *part) {
    struct scheduled_job *job = scheduler_find_job(&coordinator->scheduler, part->name.job);
    if (!job)
        return;
    struct scheduled_number *number = &job->numbers[part->name.number];
    scheduler_set_primality(number, part->value, part->prime);
    store_ecm_primality(writer_of(coordinator), part->name, part->value, part->prime);
    for (size_t i = 0; i < part->divisors.count; i++)
        scheduler_split(number, part->divisors.all[i].value);
    factoring_store_number(coordinator, number);
}

static void finish(uv_work_t *work, int status) {
    struct primality_tests *tests = CONTAINER_OF(work, struct primality_tests, work);
    struct coordinator *coordinator = tests->coordinator;
    for (struct tested_part *part = tests->parts; part < tests->parts + tests->count; part++) {
        take_test(coordinator, part);
        parts_destroy(&part->divisors);
        mpz_clear(part->value);
    }
    free(tests);
    coordinator->factoring->tests = NULL;
    mark_changed(coordinator, CHANGED_FACTORS);
}

static void gather(struct primality_tests *tests, const struct scheduled_number *number) {
    for (size_t i = 0; i < number->parts.count && tests->count < TESTS_AT_ONCE; i++) {
        if (number->parts.all[i].primality != PRIMALITY_UNTESTED)
            continue;
        struct tested_part *part = &tests->parts[tests->count++];
        part->name = curve_name_of(number, 0);
        mpz_init_set(part->value, number->parts.all[i].value);
    }
}

void primality_resume(struct coordinator *coordinator) {
    struct factoring *factoring = coordinator->factoring;
    const struct scheduled_job *job = TAILQ_FIRST(&coordinator->scheduler.jobs);
    while (job && job->untested == 0)
        job = TAILQ_NEXT(job, link);
    if (!job || factoring->tests || coordinator->stopping)
        return;
    struct primality_tests *tests = factoring->tests = allocate(sizeof *tests);
    tests->coordinator = coordinator;
    for (uint32_t i = 0; i < job->number_count; i++)
        gather(tests, &job->numbers[i]);
    uv_queue_work(coordinator->tick.loop, &tests->work, test, finish);
}
