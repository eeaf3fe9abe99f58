#include "cli/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "proto/ecm/job_request.h"
#include "proto/ecm/number_spelling.h"

enum { FILE_BYTES_MAX = 8 << 20, SHOWN_MAX = 60, COMPLAINTS_MAX = 10 };
enum { REQUEST_TEXT_MAX = 250000 }; // With the rest of a request, this fits the limit on bodies.

// Adds nothing for a blank text.
static bool add_number(cJSON *numbers, const char *text, struct error *error) {
    struct spelling spelling;
    if (!spelling_read(&spelling, text, error))
        return false;
    if (!*spelling.text)
        return true;
    mpz_t value;
    mpz_init(value);
    bool fit = number_parse(text, value, error);
    mpz_clear(value);
    return fit && cJSON_AddItemToArray(numbers, cJSON_CreateString(spelling.text));
}

static bool is_hash_comment(const char *text) {
    return text[strspn(text, " \t\f\v")] == '#';
}

// Semicolons separate the numbers of a line, up to its comment. Cuts the line at them.
static bool add_line(cJSON *numbers, char *line, struct error *error) {
    char *comment = strstr(line, "//");
    if (comment)
        *comment = '\0';
    while (line && !is_hash_comment(line) && cJSON_GetArraySize(numbers) <= ECM_JOB_NUMBERS_MAX)
        if (!add_number(numbers, strsep(&line, ";"), error))
            return false;
    return true;
}

// Cuts off the first line, which ends with LF, CRLF or CR, with the lines that continue it. Adds
// their count to `place`. A comment is never continued, as it would hide the next line's number.
static char *take_line(char **rest, size_t *place) {
    char *line = *rest, *end = line;
    bool in_comment = is_hash_comment(line);
    while (*end && *end != '\r' && *end != '\n') {
        in_comment |= strncmp(end, "//", 2) == 0 || (*end == ';' && is_hash_comment(end + 1));
        size_t continuation = in_comment ? 0 : spelling_continuation(end);
        *place += continuation > 0;
        end += continuation > 0 ? continuation : 1;
    }
    *rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    *end = '\0';
    ++*place;
    return line;
}

static bool refuse_lines(size_t count, const char *name, struct error *error) {
    error_set(error, "nothing was posted: mend or remove %s of %s",
              count > 1 ? "those lines" : "that line", name);
    return count > COMPLAINTS_MAX &&
           fail(error, "%s, and %zu more", error->message, count - COMPLAINTS_MAX);
}

// Reports several bad lines, and not only the first, so that a file can be fixed in one go.
static bool add_lines(cJSON *numbers, char *text, const char *name, struct error *error) {
    size_t bad_lines = 0;
    for (size_t next = 1; *text;) {
        size_t place = next;
        if (add_line(numbers, take_line(&text, &next), error) || ++bad_lines > COMPLAINTS_MAX)
            continue;
        error_set(error, "%s, line %zu: the number %s", name, place, error->message);
        text_replace_controls(error->message);
        fprintf(stderr, "%s\n", error->message);
    }
    return bad_lines == 0 || refuse_lines(bad_lines, name, error);
}

static bool fits_one_job(const cJSON *numbers, const char *name, struct error *error) {
    if (!numbers->child)
        return fail(error, "%s holds no number", name);
    if (cJSON_GetArraySize(numbers) > ECM_JOB_NUMBERS_MAX)
        return fail(error, "%s has more than %d numbers, which is the most for one job", name,
                    ECM_JOB_NUMBERS_MAX);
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
                 add_lines(numbers, text, name, error) && fits_one_job(numbers, name, error);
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
    char *line = strdup(operand);
    require(line, "out of memory");
    // If the operand holds nothing, number_evaluate() has said so.
    bool added = add_line(numbers, line, error) && numbers->child;
    free(line);
    if (added)
        return fits_one_job(numbers, "the command", error);
    error_set(error, "\"%.*s%s\" %s%s", SHOWN_MAX, operand,
              strlen(operand) > SHOWN_MAX ? "..." : "",
              has_value ? "" : "is no file, and as a number it ", error->message);
    text_replace_controls(error->message);
    return false;
}

cJSON *numbers_read(const char *operand, struct error *error) {
    cJSON *numbers = cJSON_CreateArray();
    if (add_operand(numbers, operand, error))
        return numbers;
    cJSON_Delete(numbers);
    return NULL;
}
