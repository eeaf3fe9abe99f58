// How often a number has only small primes, from Dickman's function. Sizes and bounds are given as
// natural logarithms. See docs/internals/ecm-odds.md.
#pragma once

enum { DICKMAN_U_MAX = 40, DICKMAN_TERMS = 48 };

// For each whole k from 1 to DICKMAN_U_MAX, the power series of rho(k - t) for t from 0 to 1.
struct dickman {
    double series[DICKMAN_U_MAX][DICKMAN_TERMS];
};

void dickman_init(struct dickman *dickman);

// The share of numbers up to x that have no prime above x^(1/u), as x grows. It is good to 12
// digits, and is 0 below u = 0 and above DICKMAN_U_MAX.
double dickman_rho(const struct dickman *dickman, double u);

// The chance that a number of about this size has no prime above B1, but for at most one that is
// not above B2. B1 is at least 2, and B2 at least B1.
double dickman_semismooth(const struct dickman *dickman, double log_size, double log_b1,
                          double log_b2);
