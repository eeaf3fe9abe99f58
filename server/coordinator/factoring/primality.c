// Testing new factors and cofactors for primality, a few at a time and off the loop.
#include <stdlib.h>

#include "common/memory.h"
#include "db/ecm/store.h"
#include "server/coordinator/private.h"

enum { GRADED_AT_ONCE = 32 }; // Half a second at most, which a stop must wait for.

struct grading {
    uv_work_t work;
    struct coordinator *coordinator;
    size_t count;
    struct graded {
        struct curve_name name;
        mpz_t value;
        bool prime;
    } parts[GRADED_AT_ONCE];
};

static void test(uv_work_t *work) {
    struct grading *grading = CONTAINER_OF(work, struct grading, work);
    for (size_t i = 0; i < grading->count; i++)
        grading->parts[i].prime = number_is_prime(grading->parts[i].value);
}

static void finish(uv_work_t *work, int status) {
    struct grading *grading = CONTAINER_OF(work, struct grading, work);
    struct coordinator *coordinator = grading->coordinator;
    for (struct graded *part = grading->parts; part < grading->parts + grading->count; part++) {
        struct scheduled_number *number =
            scheduler_find_number(&coordinator->factoring.scheduler, part->name, &(uint32_t){0});
        if (number) {
            scheduler_set_primality(number, part->value, part->prime);
            store_ecm_grade(coordinator->writer, part->name, part->value, part->prime);
        }
        mpz_clear(part->value);
    }
    free(grading);
    coordinator->factoring.grading = NULL;
    factoring_review(coordinator);
}

static void gather(struct grading *grading, const struct scheduled_number *number) {
    for (size_t i = 0; i < number->parts.count && grading->count < GRADED_AT_ONCE; i++) {
        if (number->parts.all[i].primality != PRIMALITY_UNTESTED)
            continue;
        struct graded *part = &grading->parts[grading->count++];
        part->name = curve_name_of(number, 0);
        mpz_init_set(part->value, number->parts.all[i].value);
    }
}

void grading_resume(struct coordinator *coordinator) {
    struct factoring *factoring = &coordinator->factoring;
    const struct scheduled_job *job = TAILQ_FIRST(&factoring->scheduler.jobs);
    while (job && job->untested == 0)
        job = TAILQ_NEXT(job, link);
    if (!job || factoring->grading || factoring->dismissed)
        return;
    struct grading *grading = factoring->grading = allocate(sizeof *grading);
    grading->coordinator = coordinator;
    for (uint32_t i = 0; i < job->number_count; i++)
        gather(grading, &job->numbers[i]);
    uv_queue_work(coordinator->tick.loop, &grading->work, test, finish);
}
