// Numbers to factor, as they are typed.
#include "proto/ecm/number_spelling.h"
#include "tests/fuzz/fuzz.h"

static void check_same(const char *text, const mpz_t value) {
    mpz_t again;
    mpz_init(again);
    assert(number_evaluate(text, again, &(struct error){""}) && mpz_cmp(again, value) == 0);
    mpz_clear(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    struct error error = {""};
    mpz_t value;
    mpz_init(value);
    if (number_evaluate(text, value, &error)) {
        assert(mpz_sizeinbase(value, 2) <= NUMBER_STEP_BITS_MAX);
        char *decimal = number_text(value);
        if (strlen(decimal) <= NUMBER_TEXT_MAX)
            check_same(decimal, value);
        free(decimal);
        struct spelling spelling; // What `adit factor` sends to the server.
        assert(spelling_read(&spelling, text, &error));
        check_same(spelling.text, value);
    }
    if (number_parse(text, value, &error))
        assert(mpz_cmp_ui(value, 2) >= 0 && number_digits(value) <= NUMBER_DIGITS_MAX);
    // A message goes into JSON and to terminals as it is.
    struct error plain = error;
    text_to_ascii(plain.message);
    assert(strcmp(plain.message, error.message) == 0);
    mpz_clear(value);
    free(text);
    return 0;
}
