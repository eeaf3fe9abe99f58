#include "proto/ecm/job_request.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"
#include "proto/ecm/effort.h"

const char *const ecm_job_stop_names[] = {"all", "first", "factored", NULL};

bool json_is_ecm_job(const cJSON *json) {
    const char *algo = cJSON_GetStringValue(json_find(json, "algo"));
    return algo && strcasecmp(algo, ECM_NAME) == 0;
}

void ecm_job_request_destroy(struct ecm_job_request *request) {
    for (size_t i = 0; i < request->count; i++) {
        free(request->numbers[i].text);
        mpz_clear(request->numbers[i].value);
    }
    free(request->numbers);
    *request = (struct ecm_job_request){0};
}

static void read_numbers(struct json_reader *reader, struct ecm_job_request *request) {
    const cJSON *item, *items = json_array(reader, "numbers", ECM_JOB_NUMBERS_MAX);
    size_t capacity = 0;
    cJSON_ArrayForEach (item, items) {
        struct short_text spare;
        if (!cJSON_IsString(item) && !cJSON_IsNumber(item))
            json_refuse(reader, "numbers", "must hold strings");
        request->numbers =
            reserve(request->numbers, &capacity, request->count + 1, sizeof *request->numbers);
        struct ecm_job_number *number = &request->numbers[request->count++];
        number->text = strdup(json_digits(reader, item, "each of numbers", &spare));
        require(number->text, "out of memory");
        mpz_init(number->value);
    }
    if (request->count == 0)
        json_refuse(reader, "numbers", "must hold a number");
}

static const char *read_bound(struct json_reader *reader, const char *key,
                              struct short_text *spare) {
    return json_digits(reader, json_find(reader->object, key), key, spare);
}

// Returns whether B2 is "auto".
static bool read_bounds(struct json_reader *reader, struct ecm_bounds *bounds) {
    struct short_text spare;
    struct error cause;
    if (json_has(reader, "b1") &&
        !number_parse_b1(read_bound(reader, "b1", &spare), &bounds->b1, &cause))
        json_refuse(reader, "b1", cause.message);
    const char *b2 = json_has(reader, "b2") ? read_bound(reader, "b2", &spare) : "0";
    if (strcasecmp(b2, "auto") == 0)
        return true;
    if (!whole_parse(b2, 0, ECM_B2_MAX, &bounds->b2, &cause)) {
        error_set(&cause, "%s, or auto", cause.message);
        json_refuse(reader, "b2", cause.message);
    }
    return false;
}

static unsigned read_digits(struct json_reader *reader) {
    return json_has(reader, "digits") ? (unsigned)json_whole(reader, "digits", 1, EFFORT_DIGITS_MAX)
                                      : 0;
}

// Completes the terms of a job that has a stage 2. `digits` is 0 only if B1 and the curves are
// given.
static void choose_both_stages(struct json_reader *reader, struct ecm_job_terms *terms,
                               unsigned digits) {
    struct ecm_bounds *bounds = &terms->bounds;
    digits = MAX(digits, EFFORT_DIGITS_MIN);
    if (!bounds->b1)
        bounds->b1 = effort_for(digits, 1).bounds.b1;
    if (!bounds->b2)
        bounds->b2 = effort_b2_for(bounds->b1);
    struct error cause;
    if (bounds->b2 <= bounds->b1) {
        error_set(&cause, "must be 0, or above b1, which is %" PRIu64, bounds->b1);
        json_refuse(reader, "b2", cause.message);
    } else if (!terms->curves) {
        double curves = ceil(effort_curves(*bounds, digits));
        if (curves <= ECM_JOB_CURVES_MAX)
            terms->curves = (uint32_t)curves;
        else
            json_refuse(reader, "digits",
                        "needs over 1000000 curves at these bounds: raise b1, or give curves");
    }
}

// An explicit `b1` or `curves` overrides what `digits` implies.
static void read_effort(struct json_reader *reader, struct ecm_job_terms *terms) {
    if (json_has(reader, "done_digits"))
        json_refuse(reader, "done_digits", "is only for a search");
    unsigned digits = read_digits(reader);
    bool auto_b2 = read_bounds(reader, &terms->bounds);
    if (json_has(reader, "curves"))
        terms->curves = (uint32_t)json_whole(reader, "curves", 1, ECM_JOB_CURVES_MAX);
    if (!digits && (!terms->bounds.b1 || !terms->curves))
        json_refuse(reader, terms->bounds.b1 ? "curves" : "b1",
                    "is missing: give b1 and curves, or digits, or search");
    if (reader->failed)
        return;
    if (auto_b2 || terms->bounds.b2) {
        choose_both_stages(reader, terms, digits);
        return;
    }
    struct number_effort effort = number_effort_for(digits);
    terms->bounds.b1 = terms->bounds.b1 ? terms->bounds.b1 : effort.b1;
    terms->curves = terms->curves ? terms->curves : (uint32_t)effort.curves;
}

static void read_search(struct json_reader *reader, struct ecm_job_request *request) {
    static const char *const chosen[] = {"b1", "b2", "curves"};
    for (size_t i = 0; i < COUNT_OF(chosen); i++)
        if (json_has(reader, chosen[i]))
            json_refuse(reader, chosen[i], "cannot be given for a search, which chooses its own");
    struct ecm_job_terms *terms = &request->terms;
    terms->digits = read_digits(reader);
    if (json_has(reader, "done_digits"))
        request->done_digits =
            (uint32_t)json_whole(reader, "done_digits", 0, EFFORT_DIGITS_MAX - 1);
    if (terms->digits && request->done_digits >= terms->digits)
        json_refuse(reader, "done_digits", "must be less than digits");
    if (!json_has(reader, "stop"))
        terms->stop = ECM_STOP_FACTORED;
    if (terms->stop == ECM_STOP_ALL)
        json_refuse(reader, "stop", "must be factored or first for a search");
}

static bool check_extent(const struct ecm_job_request *request, struct error *error) {
    const struct ecm_job_terms *terms = &request->terms;
    if (terms->first_sigma > SIGMA_MAX - terms->curves + 1)
        return fail(error, "first_sigma + curves may be at most %u", SIGMA_MAX + 1);
    return request->count * terms->curves <= ECM_JOB_TOTAL_MAX ||
           fail(error, "numbers times curves may be at most %d", ECM_JOB_TOTAL_MAX);
}

bool ecm_job_request_decode(const cJSON *json, struct ecm_job_request *request,
                            struct error *error) {
    static const char *const keys[] = {"algo",        "numbers",  "b1",     "b2",
                                       "curves",      "search",   "digits", "done_digits",
                                       "first_sigma", "priority", "stop",   NULL};
    struct json_reader reader = {json, error, false};
    struct ecm_job_terms *terms = &request->terms;
    *request = (struct ecm_job_request){0};
    json_allow_keys(&reader, keys);
    read_numbers(&reader, request);
    if (json_has(&reader, "first_sigma"))
        terms->first_sigma = (uint32_t)json_whole(&reader, "first_sigma", SIGMA_MIN, SIGMA_MAX);
    terms->priority = json_priority(&reader);
    if (json_has(&reader, "stop"))
        terms->stop = json_choice(&reader, "stop", ecm_job_stop_names);
    terms->search = json_has(&reader, "search") && json_bool(&reader, "search");
    if (terms->search)
        read_search(&reader, request);
    else
        read_effort(&reader, terms);
    if (!reader.failed && check_extent(request, error))
        return true;
    ecm_job_request_destroy(request);
    return false;
}

bool ecm_job_request_evaluate(struct ecm_job_request *request, struct error *error) {
    for (size_t i = 0; i < request->count; i++) {
        struct ecm_job_number *number = &request->numbers[i];
        if (!number_parse(number->text, number->value, error))
            return fail(error, "numbers[%zu] %s", i, error->message);
        if (strlen(number->text) > ECM_JOB_TEXT_MAX)
            return fail(error, "numbers[%zu] is longer than %d bytes", i, ECM_JOB_TEXT_MAX);
    }
    return true;
}
