#include "kernels/ecm/cost.h"

#include <math.h>

#include "kernels/ecm/plan.h"

static double primes_up_to(uint64_t bound) {
    return (double)bound / fmax(log((double)bound) - 1.08, 2);
}

// A giant and a baby step are compared if either of their two numbers is prime.
static double comparisons(const struct ecm_plan *plan) {
    double pairs = (double)plan->giants * plan->babies;
    double primes = primes_up_to(plan->bounds.b2) - primes_up_to(plan->bounds.b1);
    double density = fmin(primes / (2 * pairs), 1);
    return pairs * density * (2 - density);
}

double ecm_cost(struct ecm_bounds bounds) {
    struct ecm_plan plan = ecm_plan_for(bounds);
    double stage1 = ECM_STEP_COST * (double)bounds.b1 / M_LN2;
    return plan.segments ? stage1 + (double)plan.overhead + comparisons(&plan) : stage1;
}
