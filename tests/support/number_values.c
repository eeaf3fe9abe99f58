// Prints the value of each line of standard input, or why it has none. `adit factor` names only ten
// bad lines of a file, and shows values only through a job.
#include <stdlib.h>

#include "proto/ecm/number.h"

int main(void) {
    char *line = NULL;
    size_t size = 0;
    mpz_t value;
    mpz_init(value);
    while (getline(&line, &size, stdin) > 0) {
        struct error error;
        if (number_evaluate(line, value, &error))
            gmp_printf("%Zd\n", value);
        else
            puts(error.message);
    }
    mpz_clear(value);
    free(line);
    return 0;
}
