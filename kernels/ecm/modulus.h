// What the host works out for each number, as a GPU reads it.
#pragma once

#include <gmp.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// With this many bits to spare, a number is "roomy", and its reductions are shorter.
enum { ECM_ROOMY_BITS = 22 };

// For a width of w bits, these follow each other:
//   M         which the kernel works modulo: the largest odd multiple of N below 2^(w - 5), or N
//   4 words   the first is -1 / M modulo 2^32, and the second whether N is roomy
//   a matrix  whose row i is the bytes of 256^i / 2^w modulo N, in the order that fold.cuh reads
size_t ecm_modulus_words(unsigned width);

// Writes that many words.
void ecm_modulus_make(uint32_t *words, mpz_srcptr n, unsigned width);

#ifdef __cplusplus
}
#endif
