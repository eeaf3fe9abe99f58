// Testing new factors and cofactors for primality, a few at a time and off the loop.
#include <stdlib.h>

#include "common/memory.h"
#include "db/ecm/store.h"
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
    } parts[TESTS_AT_ONCE];
};

static void test(uv_work_t *work) {
    struct primality_tests *tests = CONTAINER_OF(work, struct primality_tests, work);
    for (size_t i = 0; i < tests->count; i++)
        tests->parts[i].prime = number_is_prime(tests->parts[i].value);
}

static void finish(uv_work_t *work, int status) {
    struct primality_tests *tests = CONTAINER_OF(work, struct primality_tests, work);
    struct coordinator *coordinator = tests->coordinator;
    for (struct tested_part *part = tests->parts; part < tests->parts + tests->count; part++) {
        struct scheduled_number *number =
            scheduler_find_number(&coordinator->scheduler, part->name, &(uint32_t){0});
        if (number) {
            scheduler_set_primality(number, part->value, part->prime);
            store_ecm_primality(writer_of(coordinator), part->name, part->value, part->prime);
        }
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
