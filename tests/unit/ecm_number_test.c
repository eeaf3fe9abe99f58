// Numbers as people type them, and save lines.
#include "tests/unit/vectors.h"

#include "common/memory.h"
#include "proto/ecm/save_line.h"

static void assert_value(const char *text, const char *expected) {
    struct error error;
    mpz_t value;
    mpz_init(value);
    if (!number_evaluate(text, value, &error))
        fail_msg("%s %s", text, error.message);
    char *decimal = number_text(value);
    if (strcmp(decimal, expected) != 0)
        fail_msg("%s is %s, not %s", text, decimal, expected);
    free(decimal);
    mpz_clear(value);
}

static void assert_refused(const char *text, const char *cause) {
    struct error error;
    mpz_t number;
    mpz_init(number);
    if (number_parse(text, number, &error))
        fail_msg("%s is taken", text);
    assert_contains(error.message, cause);
    mpz_clear(number);
}

static void expressions_mean_what_they_do_to_gmp_ecm(void **state) {
    static const char *const cases[][2] = {
        {"2^3^2", "64"},
        {"-3^2", "9"},
        {"2-3^2", "-7"},
        {"2*-3", "-6"},
        {"100/5/2", "10"},
        {"-7%4", "-3"},
        {"7%-4", "3"},
        {"3.5", "15"},
        {"0X1f", "31"},
        {"017", "17"},
        {" 1 2\t3\r", "123"},
        {"7 // 1", "7"},
        {"[2+3]*{7)", "35"},
        {"0^0", "1"},
        {"0!", "1"},
        {"15!3", "29160"},
        {"3!2^2", "9"},
        {"3!-2", "4"},
        {"1#", "1"},
        {"12#4", "385"},
        {"7#9", "1"},
        {"gcd(-4,6)", "2"},
        {"PHI(12,10)", "9901"},
        {"Phi(1,0)", "-1"},
        {"Phi(9,1)", "3"},
        {"Phi(6,-1)", "3"},
        {"Phi(2,-1)", "0"},
        {"Phi(10,-2)", "31"},
        {"U(1,-1,0)", "0"},
        {"U(1,-1,10)", "55"},
        {"primU(1,2,9)", "17"},
        {"primU(1,-1,25)", "15005"},
        {"Phi(0,7)", "1"},
        {"PhiL(44,968)", "690270772795579088007859032157"},
        {"PhiM(630,3)", "30886894857343881607480335938076001"},
        {"phil(28,2)", "113"},
        {"PhiM(22,11)", "407353"},
        {"1000040#1000000", "1000112004278059472142857"},
        {"3000001!1000000", "6000011000006000001"},
        {"\"2^7-1\";", "127"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_value(cases[i][0], cases[i][1]);
}

static void the_faults_of_gmp_ecm_are_not_copied(void **state) {
    assert_value("2^3!", "64");
    assert_value("-3!", "-6");
    assert_refused("2^-1", "has a negative exponent at character 2");
    assert_refused("1/0", "divides by zero at character 2");
    assert_refused("7!0", "needs the m of n!m to be at least 1");
    assert_refused("(-3)!", "needs the n of n! to be at least 0");
    assert_refused("5!!", "is ambiguous at character 3");
    assert_refused("2^9!3", "is ambiguous at character 4: use brackets");
    assert_value("-Phi(3,2)", "-7");
    assert_refused("7)+2", "needs an operator at character 2, not ')'");
    assert_refused("PhiL(8,4)", "needs the x of PhiL or PhiM to be 2, 3, 5, 6, 7, 10 or 11 times");
    assert_refused("PhiM(12,3)", "needs the n of PhiL or PhiM to be an odd multiple of 6");
}

static void digits_in_regular_groups_are_one_number(void **state) {
    static const char *const spellings[] = {
        "1 234 567 890 123", "1'234'567'890'123",      "1\u00a0234\u202f567\u2009890\u2007123",
        "12345 67890 123",   "1234567890  123",        "1 2 3 4 5 6 7 8 9 0 1 2 3",
        "1 2345 6789 0123",  "(12 34567890\t123)",     "0x 01 1f 71 fb 04 cb",
        "1234567\\\n890123", "1234567 \\\r\n\t890123",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_value(spellings[i], "1234567890123");
    assert_value("65 537 * 2 ^ 1 0 0 / 2^100", "65537");
}

static void two_columns_are_not_joined(void **state) {
    static const char *const lines[] = {
        "42\t147573952589676412927",
        "42 147573952589676412927",
        "147573952589676412927 42",
        "147573952589676412927 147573952589676412929",
        "123\t456\t789",
        "\"42\" \"123\"",
        "1 2^67-1",
        "7 101^53-1",
        "2^67-1 21",
        "2^67-1\n2^101-1",
        "42\t0xffffffffff",
        "53!\t7",
        "42\t(2^67-1)",
        "2^67-1\tcomposite",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_refused(lines[i], "two columns");
    assert_refused("42\u00a01234567", "is ambiguous at character 4");
    assert_refused("42,1234567", "commas may separate columns or thousands");
    assert_refused("2^67-1 # Cole's", "a comment after a number begins with //");
}

static void a_dot_multiplies_only_where_it_can_mean_nothing_else(void **state) {
    assert_value("3.5.7.11.13", "15015");
    assert_value("(2^21-1)/(7.127.337)", "7");
    assert_value("3 . 101 . 0x11", "5151");
    assert_refused("1.234.567", "at character 2: the dot may multiply, or separate thousands");
    assert_refused("2. 1234567", "or number a list");
    assert_refused("1234567.0", "or be a decimal point");
    assert_refused("1.47574E+20", "or be a decimal point");
}

static void values_on_the_way_may_be_far_larger_than_a_number(void **state) {
    assert_value("(2^60000-1)/(2^30000+1)-2^30000", "-1");
    assert_value("3000!/2999!+(-1)^(9^999)", "2999");
    assert_value("20011#/20010#", "20011");
    assert_value("Phi(30030,2)/primU(3,2,30030)", "1");
    assert_value("U(1,-1,20002)-U(1,-1,20001)-U(1,-1,20000)", "0");
}

static void a_bad_number_is_refused_with_the_cause(void **state) {
    static const char *const cases[][2] = {
        {"2^2048+1", "is too large: it has 2049 bits"},
        {"1", "is too small: it is 1"},
        {"1-2^100", "is too small: it is negative"},
        {" // Nothing.", "is empty"},
        {"3 (5)", "needs an operator at character 3, not '('"},
        {"11e6", "needs an operator at character 3, not 'e'"},
        {"2^67\xe2\x88\x92"
         "1",
         "at character 5, not the byte 0xe2"},
        {"(2^67-1", "needs a closing bracket at its end"},
        {"2^67-", "needs a number at its end"},
        {"0xg", "needs a hex digit at character 3"},
        {"Phi(7)", "needs a comma at character 6"},
        {"Fib(7)", "needs a number at character 1, not 'F'"},
        {"  (2^67-1) / 7", "leaves a remainder at character 12"},
        {"primU(1,1,6)", "divides by zero at character 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
    struct error error;
    mpz_t number;
    mpz_init(number);
    assert_succeeds(number_parse("2", number, &error));
    assert_succeeds(number_parse("2^2048-1", number, &error));
    assert_int_equal(number_digits(number), NUMBER_DIGITS_MAX);
    mpz_clear(number);
}

static void assert_repeats_refused(const char *part, unsigned times, const char *cause) {
    struct text_buffer buffer;
    for (FILE *file = text_buffer_open(&buffer); times--;)
        fputs(part, file);
    fputs("1", buffer.file);
    char *text = text_buffer_close(&buffer);
    assert_refused(text, cause);
    free(text);
}

static void an_expression_that_would_blow_up_is_stopped(void **state) {
    assert_refused("9^9^9^9^9^9", "is too large: it passes 65536 bits at character 10");
    assert_refused("9^(9^(9^9))", "is too large: it passes 65536 bits at character 5");
    assert_refused("2^(2^64+1)", "is too large");
    assert_refused("9999999999!", "is too large: the n of n! is over 4000000000 at character 11");
    assert_refused("999999!", "is too large");
    assert_refused("4000000000#3999000000", "takes too long");
    assert_refused("Phi(510510,2)", "is too large");
    assert_refused("PhiL(22,11^9999)", "is too large");
    assert_refused("U(9^999,1,999)", "is too large");
    assert_repeats_refused("(", 1000, "has brackets more than 64 deep at character 65");
    assert_repeats_refused("3^41000*0+", 400, "takes too long");
    assert_repeats_refused("5000!*0+", 400, "takes too long");
    assert_repeats_refused("1", NUMBER_TEXT_MAX, "has over 4096 characters");
}

// x^n - 1 is the product of Phi(d, x) over the divisors d of n, and U(p, q, n) has its recurrence.
static void functions_keep_their_identities(void **state) {
    uint64_t seed = 1;
    for (int trial = 0; trial < 300; trial++) {
        int n = 1 + (int)(next_random(&seed) % 120);
        int x = (int)(next_random(&seed) % 9) - 4, y = (int)(next_random(&seed) % 201) - 100;
        char text[1024];
        size_t length = (size_t)snprintf(text, sizeof text, "%d^%d-1-1", x, n);
        for (int d = 1; d <= n; d++)
            if (n % d == 0)
                length +=
                    (size_t)snprintf(text + length, sizeof text - length, "*Phi(%d,%d)", d, x);
        assert_value(text, "0");
        snprintf(text, sizeof text, "U(%d,%d,%d+1)-%d*U(%d,%d,%d)+%d*U(%d,%d,%d-1)", x, y, n, x, x,
                 y, n, y, x, y, n);
        assert_value(text, "0");
    }
}

static void effort_is_typed_as_b1_or_as_digits(void **state) {
    struct error error;
    uint64_t b1;
    assert_true(number_parse_b1("11e6", &b1, &error) && b1 == 11000000);
    assert_true(number_parse_b1("1.1E7", &b1, &error) && b1 == 11000000);
    assert_true(number_parse_b1("50000", &b1, &error) && b1 == 50000);
    static const char *const wrong[] = {"", "1", "2.5", "5e9", "nan", "50,000", "50.000", "11M"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(number_parse_b1(wrong[i], &b1, &error));
    assert_int_equal(number_effort_for(1).b1, 11000);
    assert_int_equal(number_effort_for(45).curves, 5429);
    assert_int_equal(number_effort_for(46).b1, 43000000);
    assert_int_equal(number_effort_for(EFFORT_DIGITS_MAX).digits, EFFORT_DIGITS_MAX);
}

static char *line_of(const char *n, uint64_t b1, uint32_t sigma, const char *x) {
    mpz_t number, residue;
    mpz_init_set_str(number, n, 0);
    mpz_init_set_str(residue, x, 0);
    struct text_buffer buffer;
    save_line_write(&(struct save_line){number, b1, sigma, residue}, text_buffer_open(&buffer));
    mpz_clears(number, residue, NULL);
    return text_buffer_close(&buffer);
}

static void a_save_line_is_as_gmp_ecm_writes_it(void **state) {
    char *line = line_of("1127466919330775078950372218664453440521896977457", 2000, 1078,
                         "0x866c57245a710623b0852f1d700ea7b109750399");
    assert_string_equal(line,
                        "METHOD=ECM; PARAM=3; SIGMA=1078; B1=2000; "
                        "N=1127466919330775078950372218664453440521896977457; "
                        "X=0x866c57245a710623b0852f1d700ea7b109750399; CHECKSUM=3168293955;\n");
    free(line);
}

static void check_expression(const cJSON *vector) {
    assert_value(text_of(vector, "text"), text_of(vector, "value"));
}

static void check_checksum(const cJSON *vector) {
    if (!json_find(vector, "x"))
        return;
    char *line = line_of(text_of(vector, "n"), (uint64_t)json_find(vector, "b1")->valuedouble,
                         (uint32_t)json_find(vector, "sigma")->valuedouble, text_of(vector, "x"));
    char field[32];
    snprintf(field, sizeof field, "CHECKSUM=%.0f;", json_find(vector, "checksum")->valuedouble);
    assert_contains(line, field);
    free(line);
}

static void all_vectors_hold(void **state) {
    cJSON *file = read_vectors("ecm.json");
    check_each(file, "expressions", check_expression);
    check_each(file, "stage1", check_checksum);
    cJSON_Delete(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_mean_what_they_do_to_gmp_ecm),
        cmocka_unit_test(the_faults_of_gmp_ecm_are_not_copied),
        cmocka_unit_test(digits_in_regular_groups_are_one_number),
        cmocka_unit_test(two_columns_are_not_joined),
        cmocka_unit_test(a_dot_multiplies_only_where_it_can_mean_nothing_else),
        cmocka_unit_test(values_on_the_way_may_be_far_larger_than_a_number),
        cmocka_unit_test(a_bad_number_is_refused_with_the_cause),
        cmocka_unit_test(an_expression_that_would_blow_up_is_stopped),
        cmocka_unit_test(functions_keep_their_identities),
        cmocka_unit_test(effort_is_typed_as_b1_or_as_digits),
        cmocka_unit_test(a_save_line_is_as_gmp_ecm_writes_it),
        cmocka_unit_test(all_vectors_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
