#include "kernels/ecm/stage2.h"

#include <stdlib.h>
#include <sys/param.h>

#include "kernels/ecm/primes.h"

// Each baby step is compared with this many giant steps in turn, which stay in a GPU's cache.
enum { TILE = 4 };

// Each point takes two slots. STRIDE is the distance between steps: first 6 Q, and then D Q.
enum {
    COMMON_Z = ECM_FIRST_FREE_SLOT,
    Q = COMMON_Z + 1,
    FIVE_Q = Q + 2,
    STRIDE = FIVE_Q + 2,
    SPARES = STRIDE + 2,
    FIXED_END = SPARES + 4,
};

_Static_assert((int)FIXED_END <= (int)ECM_FIXED_SLOTS, "the plan must leave room for these");

static struct ecm_slots point_at(unsigned slot) {
    return (struct ecm_slots){slot, slot + 1};
}

static struct ecm_slots baby(const struct ecm_plan *plan, unsigned index) {
    return (struct ecm_slots){ECM_FIXED_SLOTS + index, ECM_FIXED_SLOTS + plan->babies + index};
}

static struct ecm_slots giant(const struct ecm_plan *plan, unsigned index) {
    return point_at(ECM_FIXED_SLOTS + plan->babies + 2 * index);
}

static bool is_baby(unsigned j, unsigned d) {
    while (d != 0) {
        unsigned rest = j % d;
        j = d, d = rest;
    }
    return j == 1;
}

void ecm_stage2_init(struct ecm_stage2 *stage2, struct ecm_bounds bounds) {
    *stage2 = (struct ecm_stage2){ecm_plan_for(bounds)};
    const struct ecm_plan *plan = &stage2->plan;
    for (uint16_t j = 1, count = 0; j < plan->d / 2; j += 2)
        if (is_baby(j, plan->d))
            stage2->babies[count++] = j;
    if (!(stage2->composite = malloc((size_t)plan->segment_giants * plan->d / 2 + 1)))
        abort();
}

void ecm_stage2_destroy(struct ecm_stage2 *stage2) {
    free(stage2->composite);
    ecm_program_destroy(&stage2->program);
}

// Steps are compared by X alone, so all must have one Z. That takes no inversion: each X is
// multiplied by every other point's Z. This brings new points to the Z of the first `settled` baby
// steps, and those to theirs.
static void share_z(struct ecm_stage2 *stage2,
                    struct ecm_slots (*point)(const struct ecm_plan *, unsigned), unsigned count,
                    unsigned settled) {
    const struct ecm_plan *plan = &stage2->plan;
    struct ecm_program *program = &stage2->program;
    for (unsigned i = 0; i < count; i++) {
        ecm_emit_product(program, point(plan, i).x, COMMON_Z);
        ecm_emit_product(program, COMMON_Z, point(plan, i).z);
    }
    for (unsigned i = count - 1; i-- > 0;) {
        ecm_emit_product(program, point(plan, i).x, point(plan, i + 1).z);
        ecm_emit_product(program, point(plan, i).z, point(plan, i + 1).z);
    }
    for (unsigned i = 0; i < settled; i++)
        ecm_emit_product(program, baby(plan, i).x, point(plan, 0).z);
}

// Steps by 6 Q from j Q, given (j - 6) Q. A multiple that is no baby step goes to a spare point.
static void write_chain(struct ecm_stage2 *stage2, unsigned j, struct ecm_slots point,
                        struct ecm_slots before) {
    const struct ecm_plan *plan = &stage2->plan;
    unsigned index = 0;
    while ((j += 6) < plan->d / 2) {
        while (index < plan->babies - 1 && stage2->babies[index] < j)
            index++;
        struct ecm_slots next =
            stage2->babies[index] == j ? baby(plan, index) : point_at(SPARES + j / 6 % 2 * 2);
        ecm_emit_sum(&stage2->program, next, point, point_at(STRIDE), before);
        before = point, point = next;
    }
}

static struct ecm_slots later_baby(const struct ecm_plan *plan, unsigned index) {
    return baby(plan, index + 1);
}

// Every j is 1 or 5 modulo 6, and a point and its negative are the same here. So there are two
// chains: -5, 1, 7... and -1, 5, 11...
static void write_babies(struct ecm_stage2 *stage2) {
    const struct ecm_plan *plan = &stage2->plan;
    struct ecm_program *program = &stage2->program;
    struct ecm_slots q = point_at(Q), five = point_at(FIVE_Q), stride = point_at(STRIDE);
    ecm_emit_import(program, q);
    ecm_emit_ladder(program, (struct ecm_slots[]){five, stride}, q, 5);
    write_chain(stage2, 1, q, five);
    write_chain(stage2, 5, five, q);
    ecm_emit_ladder(program, (struct ecm_slots[]){stride, five}, q, plan->d);

    ecm_emit_import(program, (struct ecm_slots){baby(plan, 0).x, COMMON_Z});
    share_z(stage2, later_baby, plan->babies - 1, 1);
}

static void write_giants(struct ecm_stage2 *stage2, uint64_t first, unsigned count) {
    const struct ecm_plan *plan = &stage2->plan;
    struct ecm_slots stride = point_at(STRIDE);
    ecm_emit_ladder(&stage2->program, (struct ecm_slots[]){giant(plan, 0), giant(plan, 1)}, stride,
                    first);
    for (unsigned i = 2; i < count; i++)
        ecm_emit_sum(&stage2->program, giant(plan, i), giant(plan, i - 1), stride,
                     giant(plan, i - 2));
    share_z(stage2, giant, count, plan->babies);
}

static bool is_wanted(const struct ecm_stage2 *stage2, uint64_t lowest, uint64_t number) {
    return number > stage2->plan.bounds.b1 && number <= stage2->plan.bounds.b2 &&
           !stage2->composite[(number - lowest) / 2];
}

static void write_comparisons(struct ecm_stage2 *stage2, uint64_t first, unsigned count) {
    const struct ecm_plan *plan = &stage2->plan;
    uint64_t lowest = (first * plan->d - plan->d / 2) | 1;
    ecm_sieve(stage2->composite, lowest, lowest + (uint64_t)count * plan->d);
    for (unsigned tile = 0; tile < count; tile += TILE) {
        for (unsigned index = 0; index < plan->babies; index++) {
            for (unsigned i = tile; i < MIN(tile + TILE, count); i++) {
                uint64_t centre = (first + i) * plan->d, j = stage2->babies[index];
                if (is_wanted(stage2, lowest, centre - j) || is_wanted(stage2, lowest, centre + j))
                    ecm_emit_difference(&stage2->program, giant(plan, i).x, baby(plan, index).x);
            }
        }
    }
}

// The common Z goes into the product too. It shows the primes that are below D / 2 or divide D, as
// one of the steps is then the identity.
void ecm_stage2_write(struct ecm_stage2 *stage2, uint64_t segment, bool table_is_empty) {
    const struct ecm_plan *plan = &stage2->plan;
    struct ecm_program *program = &stage2->program;
    uint64_t before = segment * plan->segment_giants, first = plan->first_giant + before;
    unsigned count = (unsigned)MIN(plan->giants - before, plan->segment_giants);
    program->count = 0;
    if (table_is_empty)
        write_babies(stage2);
    write_giants(stage2, first, count);
    ecm_emit(program, ECM_IMPORT, segment == 0 ? ECM_POINT_Z : ECM_PRODUCT);
    ecm_emit(program, ECM_MULTIPLY, COMMON_Z);
    write_comparisons(stage2, first, count);
    ecm_emit(program, ECM_EXPORT, ECM_PRODUCT);
}
