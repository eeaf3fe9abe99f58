// The primes that both stages multiply by.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Sets composite[i] to whether first + 2 i is composite, for each such number below `end`. `first`
// is odd, and at least 3.
void ecm_sieve(bool *composite, uint64_t first, uint64_t end);

// The prime's largest power that is at most `bound`, which may be 1.
uint64_t ecm_largest_power(uint64_t prime, uint64_t bound);
