// Expressions, by recursive descent. From the weakest binding to the strongest:
//
//     + -     * . / %     ^     minus sign     ! #     digits, brackets and functions
//
// All operators group from the left, even ^, and -3^2 is 9: both as in GMP-ECM.
#include <ctype.h>
#include <string.h>

#include "proto/ecm/number_steps.h"

#define BLANKS " \t\r\n\f\v"
#define DIGITS "0123456789"

struct expression_parser {
    const char *typed;
    char text[NUMBER_TEXT_MAX + 1]; // What was typed, less its blanks and its comment.
    char *next;
    unsigned depth;
    struct steps steps;
    struct error *error;
};

static const char *const levels[] = {"+-", "*./%", "^", NULL};

static bool read_level(struct expression_parser *parser, const char *const *level, mpz_t value);

// Appends to the error message the position of `place` in the text as it was typed.
static bool fail_at(const struct expression_parser *parser, const char *place) {
    if (!*place)
        return fail(parser->error, "%s at its end", parser->error->message);
    const char *typed = parser->typed + strspn(parser->typed, BLANKS);
    for (const char *kept = parser->text; kept < place; kept++)
        typed += 1 + strspn(typed + 1, BLANKS);
    return fail(parser->error, "%s at character %td", parser->error->message,
                typed - parser->typed + 1);
}

static bool expected(const struct expression_parser *parser, const char *what) {
    unsigned char found = (unsigned char)*parser->next;
    error_set(parser->error, "needs %s", what);
    fail_at(parser, parser->next);
    if (isprint(found))
        return fail(parser->error, "%s, not '%c'", parser->error->message, found);
    return found && fail(parser->error, "%s, not the byte 0x%02x", parser->error->message, found);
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

static const struct steps_function *take_function(struct expression_parser *parser) {
    for (const struct steps_function *function = steps_functions; function->name; function++) {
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
    const struct steps_function *function = take_function(parser);
    if (!function && !take(parser, "([{"))
        return read_digits(parser, value);
    mpz_t inside[STEPS_ARGUMENTS_MAX];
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
static bool read_suffix(struct expression_parser *parser, mpz_t value) {
    const char *place = parser->next++;
    mpz_t operand;
    mpz_init_set_ui(operand, 1);
    bool ok = (!is_next(parser, DIGITS) || read_digits(parser, operand)) &&
              (steps_apply(&parser->steps, *place, value, operand) || fail_at(parser, place));
    mpz_clear(operand);
    if (ok && is_next(parser, "!#")) {
        error_set(parser->error, "is ambiguous");
        fail_at(parser, parser->next);
        return fail(parser->error, "%s: write (n!)!, or n!2 for a double factorial",
                    parser->error->message);
    }
    return ok;
}

static bool read_signed(struct expression_parser *parser, mpz_t value) {
    bool negative = take(parser, "-");
    if (!read_primary(parser, value) || (is_next(parser, "!#") && !read_suffix(parser, value)))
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

bool number_evaluate(const char *text, mpz_t value, struct error *error) {
    struct expression_parser parser = {.typed = text, .steps.error = error, .error = error};
    size_t length = 0;
    for (; *text && strncmp(text, "//", 2) != 0; text++) {
        if (strchr(BLANKS, *text))
            continue;
        if (length == NUMBER_TEXT_MAX)
            return fail(error, "is too large: it has over %d characters", NUMBER_TEXT_MAX);
        parser.text[length++] = *text;
    }
    if (length == 0)
        return fail(error, "is empty");
    parser.next = parser.text;
    return read_level(&parser, levels, value) &&
           (!*parser.next || expected(&parser, "an operator"));
}
