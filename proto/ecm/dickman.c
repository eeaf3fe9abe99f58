#include "proto/ecm/dickman.h"

#include <math.h>

static const double EULER_GAMMA = 0.5772156649015329;

enum { SLICES = 64 };

// Each series follows from the last: its higher terms from u rho'(u) = -rho(u - 1), and its first
// from k rho(k) = the integral of rho from k - 1 to k. Nothing is subtracted, so no digits are
// lost, however small rho gets.
void dickman_init(struct dickman *dickman) {
    *dickman = (struct dickman){.series = {{1}}};
    for (int k = 2; k <= DICKMAN_U_MAX; k++) {
        const double *last = dickman->series[k - 2];
        double *series = dickman->series[k - 1], integral = 0;
        for (int i = 1; i < DICKMAN_TERMS; i++) {
            series[i] = (last[i - 1] + (i - 1) * series[i - 1]) / (k * i);
            integral += series[i] / (i + 1);
        }
        series[0] = integral / (k - 1);
    }
}

double dickman_rho(const struct dickman *dickman, double u) {
    if (u < 0 || u > DICKMAN_U_MAX)
        return 0;
    int k = (int)fmax(ceil(u), 1);
    double sum = 0;
    for (int i = DICKMAN_TERMS - 1; i >= 0; i--)
        sum = sum * (k - u) + dickman->series[k - 1][i];
    return sum;
}

// The chance that a number of about this size has no prime above the bound. Rho counts all smaller
// numbers too, which are smoother, and the second term allows for that and for a finite size.
static double smooth(const struct dickman *dickman, double log_size, double log_bound) {
    double u = log_size / log_bound;
    if (u <= 1)
        return u >= 0;
    return fmax(dickman_rho(dickman, u) - EULER_GAMMA * dickman_rho(dickman, u - 1) / log_size, 0);
}

// A prime q divides one number in q, and 1/q summed over the primes is the integral of
// d(log q) / log q. The midpoint rule takes that integral, with the chance that the rest is smooth.
double dickman_semismooth(const struct dickman *dickman, double log_size, double log_b1,
                          double log_b2) {
    double chance = smooth(dickman, log_size, log_b1);
    double width = fmax(fmin(log_b2, log_size) - log_b1, 0) / SLICES;
    for (int slice = 0; slice < SLICES; slice++) {
        double log_q = log_b1 + (slice + 0.5) * width;
        chance += smooth(dickman, log_size - log_q, log_b1) * width / log_q;
    }
    // Where q can be the whole number, the rest is often 1, 2 or 3, which an integral undercounts.
    if (log_b1 < log_size && log_size <= log_b2)
        chance += EULER_GAMMA / log_size;
    return fmin(chance, 1);
}
