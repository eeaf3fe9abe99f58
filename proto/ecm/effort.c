#include "proto/ecm/effort.h"

#include <assert.h>
#include <math.h>
#include <pthread.h>
#include <sys/param.h>

#include "kernels/ecm/cost.h"
#include "proto/ecm/dickman.h"
#include "proto/ecm/job_request.h"

// The order of one of our curves modulo p is a multiple of 4, and has a few more of each small
// prime than chance would give. So it is as often smooth as a random number that is this much below
// p.
static const double ORDER_SHRINKAGE = 7.72;

// B1 takes the round numbers from 1,000 to 3e9, and B2 / B1 those from 10 to 1,000. A smaller B1
// would save only milliseconds, and finds fewer factors than Dickman's function promises.
enum { FIRST_RUNG = 12, RUNGS = 40, RATIOS = 13, USUAL_RATIO = 100 };

// Made once, and then only read.
static struct {
    struct dickman dickman;
    uint64_t ratios[RUNGS]; // The best B2 / B1 for each rung's B1.
} tables;
static pthread_once_t tables_once = PTHREAD_ONCE_INIT;

// 10, 15, 20, 30, 50, 70, 100, 150 and so on.
static uint64_t round_number(unsigned index) {
    static const uint64_t decade[] = {10, 15, 20, 30, 50, 70};
    enum { STEPS = sizeof decade / sizeof *decade };
    uint64_t number = decade[index % STEPS];
    for (; index >= STEPS; index -= STEPS)
        number *= 10;
    return number;
}

static uint64_t b1_at(unsigned rung) {
    return round_number(FIRST_RUNG + rung);
}

static uint64_t round_to_two_digits(uint64_t number) {
    uint64_t unit = 1;
    while (number / unit >= 100)
        unit *= 10;
    return (number + unit / 2) / unit * unit;
}

static double expected_curves(struct ecm_bounds bounds, unsigned digits) {
    double log_order = fmax((digits - 0.5) * M_LN10 - log(ORDER_SHRINKAGE), 0);
    double chance = dickman_semismooth(&tables.dickman, log_order, log((double)bounds.b1),
                                       log((double)MAX(bounds.b1, bounds.b2)));
    return chance > 0 ? 1 / chance : INFINITY;
}

// In modular products.
static double cost_of_a_factor(uint64_t b1, uint64_t ratio, unsigned digits) {
    struct ecm_bounds bounds = {b1, b1 * ratio};
    return ecm_cost(bounds) * expected_curves(bounds, digits);
}

// Whether factors of this size are small for this B1: half of it does better than twice it.
static bool is_too_small_for(uint64_t b1, unsigned digits) {
    return cost_of_a_factor(b1 / 2, USUAL_RATIO, digits) <
           cost_of_a_factor(b1 * 2, USUAL_RATIO, digits);
}

static uint64_t best_ratio(uint64_t b1, unsigned digits) {
    uint64_t best = 0;
    double least_cost = INFINITY;
    for (unsigned i = 0; i < RATIOS; i++) {
        double cost = cost_of_a_factor(b1, round_number(i), digits);
        if (cost < least_cost) {
            best = round_number(i);
            least_cost = cost;
        }
    }
    return best;
}

static void make_tables(void) {
    dickman_init(&tables.dickman);
    unsigned digits = 1;
    for (unsigned rung = 0; rung < RUNGS; rung++) {
        while (is_too_small_for(b1_at(rung), digits))
            digits++;
        tables.ratios[rung] = best_ratio(b1_at(rung), digits);
    }
}

// Floating point chooses only each rung's ratio, so no B1 lies where its rounding could matter.
uint64_t effort_b2_for(uint64_t b1) {
    pthread_once(&tables_once, make_tables);
    unsigned rung = RUNGS - 1;
    while (rung > 0 && b1_at(rung) > b1)
        rung--;
    return round_to_two_digits(b1 * tables.ratios[rung]);
}

double effort_curves(struct ecm_bounds bounds, unsigned digits) {
    pthread_once(&tables_once, make_tables);
    return expected_curves(bounds, digits);
}

struct effort effort_for(unsigned digits, uint64_t parallel) {
    assert(digits <= EFFORT_DIGITS_MAX);
    struct effort best = {0};
    double least_time = INFINITY;
    for (unsigned rung = 0; rung < RUNGS; rung++) {
        struct ecm_bounds bounds = {b1_at(rung), effort_b2_for(b1_at(rung))};
        double curves = ceil(effort_curves(bounds, digits));
        double time = ceil(curves / (double)MAX(parallel, 1)) * ecm_cost(bounds);
        if (curves <= ECM_JOB_CURVES_MAX && time < least_time) {
            best = (struct effort){digits, bounds, (uint64_t)curves};
            least_time = time;
        }
    }
    return best;
}
