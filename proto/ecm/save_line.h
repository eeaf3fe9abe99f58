// A curve after its stage 1, as a line that `ecm -resume` takes.
#pragma once

#include "proto/ecm/number.h"

struct save_line {
    mpz_srcptr number;
    uint64_t b1;
    uint32_t sigma;
    mpz_srcptr x; // The residue, from 0 to number - 1.
};

// Ends with a newline. The number is written in decimal.
void save_line_write(const struct save_line *line, FILE *file);
