#include "proto/ecm/save_line.h"

#include <inttypes.h>

enum { PARAM = 3 };

static uint32_t checksum(const struct save_line *line) {
    const uint64_t modulus = 4294967291; // 2^32 - 5
    uint64_t product = line->b1 % modulus * line->sigma % modulus;
    product = product * mpz_fdiv_ui(line->number, modulus) % modulus;
    product = product * mpz_fdiv_ui(line->x, modulus) % modulus;
    return (uint32_t)(product * (PARAM + 1) % modulus);
}

void save_line_write(const struct save_line *line, FILE *file) {
    gmp_fprintf(file,
                "METHOD=ECM; PARAM=%d; SIGMA=%" PRIu32 "; B1=%" PRIu64
                "; N=%Zd; X=0x%Zx; CHECKSUM=%" PRIu32 ";\n",
                PARAM, line->sigma, line->b1, line->number, line->x, checksum(line));
}
