// Expressions, by recursive descent. From the weakest binding to the strongest:
//
//     + -     * . / %     ^     minus sign     ! #     digits, brackets and functions
//
// All operators group from the left, even ^, and -3^2 is 9: both as in GMP-ECM.
#include <ctype.h>
#include <string.h>

#include "proto/ecm/number_functions.h"
#include "proto/ecm/number_spelling.h"

#define DIGITS "0123456789"

struct expression_parser {
    struct spelling spelling;
    char *next; // In the spelling's text.
    unsigned depth;
    struct steps steps;
    struct error *error;
};

static const char *const levels[] = {"+-", "*./%", "^", NULL};

static bool read_level(struct expression_parser *parser, const char *const *level, mpz_t value);

static bool fail_at(const struct expression_parser *parser, const char *place) {
    return spelling_fail_at(&parser->spelling, place, parser->error);
}

static bool fail_ambiguous(const struct expression_parser *parser, const char *place,
                           const char *advice) {
    error_set(parser->error, "is ambiguous");
    fail_at(parser, place);
    return fail(parser->error, "%s: %s", parser->error->message, advice);
}

static bool fail_columns(const struct expression_parser *parser, const char *second) {
    return fail_ambiguous(parser, second,
                          "it may be two columns. Give one number on a line, or remove the gap");
}

static bool expected(const struct expression_parser *parser, const char *what) {
    unsigned char found = (unsigned char)*parser->next;
    error_set(parser->error, "needs %s", what);
    fail_at(parser, parser->next);
    if (isprint(found))
        return fail(parser->error, "%s, not '%c'", parser->error->message, found);
    return found && fail(parser->error, "%s, not the byte 0x%02x%s", parser->error->message, found,
                         isascii(found) ? "" : ", which is not ASCII");
}

static bool is_next(const struct expression_parser *parser, const char *choices) {
    return *parser->next && strchr(choices, *parser->next);
}

static bool take(struct expression_parser *parser, const char *choices) {
    return is_next(parser, choices) && parser->next++;
}

static bool read_digits(struct expression_parser *parser, mpz_t value) {
    bool hex = strncasecmp(parser->next, "0x", 2) == 0;
    parser->next += hex ? 2 : 0;
    char *end = parser->next + strspn(parser->next, hex ? DIGITS "abcdefABCDEF" : DIGITS);
    if (end == parser->next)
        return expected(parser, hex ? "a hex digit" : "a number");
    const char *column =
        spelling_find_column(&parser->spelling, parser->next, (size_t)(end - parser->next));
    if (column && parser->depth == 0) // No column ends inside brackets.
        return fail_columns(parser, column);
    char after = *end;
    *end = '\0';
    mpz_set_str(value, parser->next, hex ? 16 : 10);
    *end = after;
    parser->next = end;
    return true;
}

// NOLINTBEGIN(misc-no-recursion): it ends at NUMBER_DEPTH_MAX.

// Reads expressions between commas and the bracket after them. Any bracket closes any other.
static bool read_bracketed(struct expression_parser *parser, mpz_t *values, unsigned count) {
    if (++parser->depth > NUMBER_DEPTH_MAX) {
        error_set(parser->error, "has brackets more than %d deep", NUMBER_DEPTH_MAX);
        return fail_at(parser, parser->next - 1);
    }
    for (unsigned i = 0; i < count; i++) {
        bool last = i + 1 == count;
        if (!read_level(parser, levels, values[i]))
            return false;
        if (!take(parser, last ? ")]}" : ","))
            return expected(parser, last ? "a closing bracket" : "a comma");
    }
    parser->depth--;
    return true;
}

static const struct number_function *take_function(struct expression_parser *parser) {
    for (const struct number_function *function = number_functions; function->name; function++) {
        size_t length = strlen(function->name);
        if (strncasecmp(parser->next, function->name, length) == 0 &&
            strspn(parser->next + length, "([{")) {
            parser->next += length + 1;
            return function;
        }
    }
    return NULL;
}

static bool read_primary(struct expression_parser *parser, mpz_t value) {
    const char *place = parser->next;
    const struct number_function *function = take_function(parser);
    if (!function && !take(parser, "([{"))
        return read_digits(parser, value);
    mpz_t inside[FUNCTION_ARGUMENTS_MAX];
    mpz_inits(inside[0], inside[1], inside[2], NULL);
    bool ok = read_bracketed(parser, inside, function ? function->argument_count : 1);
    if (function)
        ok = ok && (function->call(&parser->steps, value, inside) || fail_at(parser, place));
    else
        mpz_swap(value, inside[0]);
    mpz_clears(inside[0], inside[1], inside[2], NULL);
    return ok;
}

// Applies the ! or # that comes next, with the digits after it if there are any.
static bool read_suffix(struct expression_parser *parser, mpz_t value, bool is_exponent) {
    const char *place = parser->next++;
    bool has_operand = is_next(parser, DIGITS);
    if (has_operand && parser->depth == 0 &&
        spelling_gap_before(&parser->spelling, parser->next) == GAP_COLUMN)
        return fail_columns(parser, parser->next);
    if (has_operand && is_exponent) // GMP-ECM reads the first of these, and people the second.
        return fail_ambiguous(parser, place, "use brackets, as in (2^9)!3 or 2^(9!3)");
    mpz_t operand;
    mpz_init_set_ui(operand, 1);
    bool ok = (!has_operand || read_digits(parser, operand)) &&
              (steps_apply(&parser->steps, *place, value, operand) || fail_at(parser, place));
    mpz_clear(operand);
    if (ok && is_next(parser, "!#"))
        return fail_ambiguous(parser, parser->next, "write (n!)!, or n!2 for a double factorial");
    return ok;
}

static bool read_signed(struct expression_parser *parser, mpz_t value) {
    bool is_exponent = parser->next > parser->spelling.text && parser->next[-1] == '^';
    bool negative = take(parser, "-");
    if (!read_primary(parser, value) ||
        (is_next(parser, "!#") && !read_suffix(parser, value, is_exponent)))
        return false;
    if (negative)
        mpz_neg(value, value);
    return true;
}

static bool read_level(struct expression_parser *parser, const char *const *level, mpz_t value) {
    if (!*level)
        return read_signed(parser, value);
    mpz_t operand;
    mpz_init(operand);
    bool ok = read_level(parser, level + 1, value);
    while (ok && is_next(parser, *level)) {
        const char *place = parser->next++;
        ok = read_level(parser, level + 1, operand) &&
             (steps_apply(&parser->steps, *place, value, operand) || fail_at(parser, place));
    }
    mpz_clear(operand);
    return ok;
}

// NOLINTEND(misc-no-recursion)

// Names the likely cause of text that follows a whole expression.
static bool check_end(const struct expression_parser *parser) {
    const char *rest = parser->next;
    if (!rest[strspn(rest, ";")])
        return true;
    expected(parser, "an operator");
    if (*rest == ',')
        return fail(parser->error,
                    "%s: commas may separate columns or thousands. Give one number, without them",
                    parser->error->message);
    return spelling_gap_before(&parser->spelling, rest) &&
           fail(parser->error, "%s: if these are two columns, give only the number",
                parser->error->message);
}

bool number_evaluate(const char *text, mpz_t value, struct error *error) {
    struct expression_parser parser = {.steps.error = error, .error = error};
    if (!spelling_read(&parser.spelling, text, error))
        return false;
    parser.next = parser.spelling.text + strspn(parser.spelling.text, ";");
    if (!*parser.next)
        return fail(error, "is empty");
    if (read_level(&parser, levels, value) && check_end(&parser))
        return true;
    const char *hash = strchr(parser.spelling.text, '#');
    return hash && spelling_gap_before(&parser.spelling, hash) &&
           fail(error, "%s (a comment after a number begins with //, not #)", error->message);
}
