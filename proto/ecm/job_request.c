#include "proto/ecm/job_request.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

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

// An explicit `b1` or `curves` overrides what `digits` implies.
static void read_effort(struct json_reader *reader, struct ecm_job_terms *terms) {
    if (json_has(reader, "digits")) {
        struct number_effort effort =
            number_effort_for((unsigned)json_whole(reader, "digits", 1, EFFORT_DIGITS_MAX));
        terms->b1 = effort.b1;
        terms->curves = (uint32_t)effort.curves;
    }
    struct short_text spare;
    struct error cause;
    if (json_has(reader, "b1")) {
        const char *text = json_digits(reader, json_find(reader->object, "b1"), "b1", &spare);
        if (!number_parse_b1(text, &terms->b1, &cause))
            json_refuse(reader, "b1", cause.message);
    }
    if (json_has(reader, "curves"))
        terms->curves = (uint32_t)json_whole(reader, "curves", 1, ECM_JOB_CURVES_MAX);
    if (!terms->b1 || !terms->curves)
        json_refuse(reader, terms->b1 ? "curves" : "b1",
                    "is missing: give b1 and curves, or digits");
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
    static const char *const keys[] = {"algo",        "numbers",  "b1",   "curves", "digits",
                                       "first_sigma", "priority", "stop", NULL};
    struct json_reader reader = {json, error, false};
    struct ecm_job_terms *terms = &request->terms;
    *request = (struct ecm_job_request){0};
    json_allow_keys(&reader, keys);
    read_numbers(&reader, request);
    read_effort(&reader, terms);
    if (json_has(&reader, "first_sigma"))
        terms->first_sigma = (uint32_t)json_whole(&reader, "first_sigma", SIGMA_MIN, SIGMA_MAX);
    terms->priority = json_priority(&reader);
    if (json_has(&reader, "stop"))
        terms->stop = json_choice(&reader, "stop", ecm_job_stop_names);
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
