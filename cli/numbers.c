#include "cli/numbers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "proto/ecm/job_request.h"

enum { FILE_BYTES_MAX = 8 << 20, SHOWN_MAX = 60, COMPLAINTS_MAX = 10 };
enum { REQUEST_TEXT_MAX = 250000 }; // With the rest of a request, this fits the limit on bodies.

static bool is_comment(const char *text) {
    return strncmp(text, "//", 2) == 0;
}

static bool add_number(cJSON *numbers, const char *text, struct error *error) {
    mpz_t value;
    mpz_init(value);
    bool fit = number_parse(text, value, error);
    mpz_clear(value);
    if (!fit)
        return false;
    char plain[NUMBER_TEXT_MAX + 1] = "";
    for (char *end = plain; *text && !is_comment(text); text++)
        if (!isspace((unsigned char)*text))
            *end++ = *text;
    return cJSON_AddItemToArray(numbers, cJSON_CreateString(plain));
}

// Cuts off the first line, which ends with LF, CRLF or CR.
static char *take_line(char **rest) {
    char *line = *rest, *end = line + strcspn(line, "\r\n");
    *rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    *end = '\0';
    return line;
}

// Reports several bad lines, and not only the first, so that a file can be fixed in one go.
static bool add_lines(cJSON *numbers, char *text, const char *name, struct error *error) {
    unsigned complaints = 0;
    for (size_t place = 1; *text && complaints < COMPLAINTS_MAX; place++) {
        const char *line = take_line(&text), *first = line;
        while (isspace((unsigned char)*first))
            first++;
        if (!*first || *first == '#' || is_comment(first))
            continue;
        if (cJSON_GetArraySize(numbers) == ECM_JOB_NUMBERS_MAX)
            return fail(error, "%s has more than %d numbers, which is the most for one job", name,
                        ECM_JOB_NUMBERS_MAX);
        struct error cause;
        if (add_number(numbers, line, &cause))
            continue;
        error_set(error, "%s, line %zu: the number %s", name, place, cause.message);
        text_replace_controls(error->message);
        fprintf(stderr, "%s\n", error->message);
        complaints++;
    }
    if (complaints > 0)
        return fail(error, "nothing was posted: mend or remove %s of %s",
                    complaints > 1 ? "those lines" : "that line", name);
    return numbers->child || fail(error, "%s holds no number", name);
}

static bool fits_one_request(const cJSON *numbers, const char *name, struct error *error) {
    char *text = json_print(numbers);
    size_t length = strlen(text);
    free(text);
    return length <= REQUEST_TEXT_MAX ||
           fail(error, "%s has more than %d characters of numbers, which is the most for one job",
                name, REQUEST_TEXT_MAX);
}

static bool add_file(cJSON *numbers, const char *path, struct error *error) {
    bool piped = strcmp(path, "-") == 0;
    const char *name = piped ? "standard input" : path;
    char *text = allocate(FILE_BYTES_MAX + 1);
    bool added = (piped ? file_read_stream(stdin, name, text, FILE_BYTES_MAX + 1, error)
                        : file_read_text(path, text, FILE_BYTES_MAX + 1, error)) &&
                 add_lines(numbers, text, name, error) && fits_one_request(numbers, name, error);
    free(text);
    return added;
}

static bool add_operand(cJSON *numbers, const char *operand, struct error *error) {
    mpz_t value;
    mpz_init(value);
    bool has_value = number_evaluate(operand, value, error);
    mpz_clear(value);
    if (!has_value && (strcmp(operand, "-") == 0 || access(operand, F_OK) == 0))
        return add_file(numbers, operand, error);
    return add_number(numbers, operand, error) ||
           fail(error, "\"%.*s%s\" %s%s", SHOWN_MAX, operand,
                strlen(operand) > SHOWN_MAX ? "..." : "",
                has_value ? "" : "is no file, and as a number it ", error->message);
}

cJSON *numbers_read(const char *operand, struct error *error) {
    cJSON *numbers = cJSON_CreateArray();
    if (add_operand(numbers, operand, error))
        return numbers;
    cJSON_Delete(numbers);
    return NULL;
}
