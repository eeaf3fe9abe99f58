#include "kernels/ecm/primes.h"

#include <string.h>
#include <sys/param.h>

// Sieving by every odd number would do, and leaving out multiples of 3 and 5 halves the work.
void ecm_sieve(bool *composite, uint64_t first, uint64_t end) {
    size_t count = (end - first + 1) / 2;
    memset(composite, false, count);
    for (uint64_t odd = 3; odd * odd < end; odd += 2) {
        if (odd > 5 && (odd % 3 == 0 || odd % 5 == 0))
            continue;
        uint64_t multiple = odd * MAX(odd, ((first + odd - 1) / odd) | 1);
        for (uint64_t i = (multiple - first) / 2; i < count; i += odd)
            composite[i] = true;
    }
}

uint64_t ecm_largest_power(uint64_t prime, uint64_t bound) {
    uint64_t power = 1, next;
    while (!__builtin_mul_overflow(power, prime, &next) && next <= bound)
        power = next;
    return power;
}
