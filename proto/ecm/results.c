#include "proto/ecm/results.h"

#include <stdlib.h>

#include "common/memory.h"

enum { RESULTS_BYTES = 250000, RESULT_FRAME_BYTES = 48 };

#define DIGEST_PRIME UINT64_C(4294967291)
#define DIGEST_MIXER UINT64_C(2654435761)

static const char *const status_names[] = {"carry_on", "unwanted", "paused", "stopped", NULL};

static cJSON *encode_names(const char *worker, const char *batch) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "worker", worker);
    cJSON_AddStringToObject(json, "batch", batch);
    return json;
}

cJSON *batch_progress_encode(const struct batch_progress *progress) {
    cJSON *json = encode_names(progress->worker, progress->batch);
    cJSON_AddNumberToObject(json, "done", progress->done);
    if (progress->release)
        cJSON_AddTrueToObject(json, "release");
    if (*progress->declined)
        cJSON_AddStringToObject(json, "declined", progress->declined);
    return json;
}

bool batch_progress_decode(const cJSON *json, struct batch_progress *progress,
                           struct error *error) {
    struct json_reader reader = {json, error, false};
    json_worker(&reader, progress->worker);
    json_text(&reader, "batch", progress->batch, sizeof progress->batch);
    progress->done = json_has(&reader, "done") ? json_real(&reader, "done", 0, 1) : 0;
    progress->release = json_has(&reader, "release") && json_bool(&reader, "release");
    *progress->declined = '\0';
    if (json_has(&reader, "declined"))
        json_text(&reader, "declined", progress->declined, sizeof progress->declined);
    if (*progress->declined && !progress->release)
        json_refuse(&reader, "declined", "must come with release");
    return !reader.failed;
}

void curve_result_init(struct curve_result *result) {
    mpz_init_set_ui(result->factor, 1);
    mpz_init_set_ui(result->factor2, 1);
    mpz_init(result->x);
    result->has_x = false;
}

void curve_result_destroy(struct curve_result *result) {
    mpz_clears(result->factor, result->factor2, result->x, NULL);
}

bool curve_result_check(const struct curve_result *result, const mpz_t number,
                        struct error *error) {
    if (!mpz_divisible_p(number, result->factor))
        return fail(error, "has a factor that does not divide its number");
    mpz_t rest, common;
    mpz_inits(rest, common, NULL);
    mpz_divexact(rest, number, result->factor);
    mpz_gcd(common, rest, result->factor);
    bool has_inverse = mpz_cmp_ui(rest, 1) > 0 && mpz_cmp_ui(common, 1) == 0;
    bool reduced = mpz_cmp(result->x, rest) < 0;
    bool divides = mpz_divisible_p(rest, result->factor2);
    mpz_clears(rest, common, NULL);
    if (!divides)
        return fail(error, "has a factor2 that does not divide its number, less its factor");
    if (result->has_x != has_inverse)
        return fail(error, has_inverse ? "must have an x" : "can have no x with that factor");
    return !has_inverse || reduced ||
           fail(error, "has an x that is not below its number, less its factor");
}

static uint32_t mix(uint64_t digest, uint64_t residue) {
    return (uint32_t)((digest * DIGEST_MIXER + residue) % DIGEST_PRIME);
}

// A curve whose stage 2 found nothing has the digest of its stage 1.
uint32_t curve_result_digest(const struct curve_result *result) {
    uint64_t x = result->has_x ? mpz_fdiv_ui(result->x, DIGEST_PRIME) : 0;
    uint32_t digest = mix(mpz_fdiv_ui(result->factor, DIGEST_PRIME), x);
    if (mpz_cmp_ui(result->factor2, 1) == 0)
        return digest;
    return mix(digest, mpz_fdiv_ui(result->factor2, DIGEST_PRIME));
}

// A factor and its x are together no longer than the number, and nor is a factor2.
uint32_t batch_results_most(uint32_t bits) {
    return RESULTS_BYTES / (bits / 2 + RESULT_FRAME_BYTES);
}

void batch_results_init(struct batch_results *results, uint32_t count) {
    *results = (struct batch_results){.count = count};
    results->curves = allocate(count * sizeof *results->curves);
    for (uint32_t i = 0; i < count; i++)
        curve_result_init(&results->curves[i]);
}

void batch_results_destroy(struct batch_results *results) {
    for (uint32_t i = 0; i < results->count; i++)
        curve_result_destroy(&results->curves[i]);
    free(results->curves);
    *results = (struct batch_results){0};
}

cJSON *batch_results_encode(const struct batch_results *results) {
    cJSON *json = encode_names(results->worker, results->batch);
    cJSON_AddNumberToObject(json, "first", results->first);
    cJSON *items = cJSON_AddArrayToObject(json, "results");
    for (uint32_t i = 0; i < results->count; i++) {
        const struct curve_result *result = &results->curves[i];
        cJSON *item = json_append_object(items);
        if (mpz_cmp_ui(result->factor, 1) != 0)
            cJSON_AddItemToObject(item, "factor", json_make_number(result->factor));
        if (result->has_x)
            cJSON_AddItemToObject(item, "x", json_make_number(result->x));
        if (mpz_cmp_ui(result->factor2, 1) != 0)
            cJSON_AddItemToObject(item, "factor2", json_make_number(result->factor2));
    }
    return json;
}

static bool read_number(struct json_reader *reader, const char *key, mpz_t number) {
    if (!json_has(reader, key))
        return false;
    json_number_item(reader, json_find(reader->object, key), key, NUMBER_BITS_MAX, number);
    return true;
}

bool batch_results_decode(const cJSON *json, struct batch_results *results, struct error *error) {
    struct json_reader reader = {json, error, false};
    const cJSON *items = json_array(&reader, "results", BATCH_CURVES_MAX);
    int count = cJSON_GetArraySize(items);
    if (count == 0) {
        json_refuse(&reader, "results", "must hold a result");
        *results = (struct batch_results){0};
        return false;
    }
    batch_results_init(results, (uint32_t)count);
    json_worker(&reader, results->worker);
    json_text(&reader, "batch", results->batch, sizeof results->batch);
    results->first = json_count(&reader, "first", 0, BATCH_CURVES_MAX - 1);
    struct curve_result *result = results->curves;
    cJSON_ArrayForEach (reader.object, items) {
        result->has_x = read_number(&reader, "x", result->x);
        if (!read_number(&reader, "factor", result->factor) && !result->has_x)
            json_refuse(&reader, "each of results", "must have an x or a factor");
        read_number(&reader, "factor2", result->factor2);
        result++;
    }
    if (reader.failed)
        batch_results_destroy(results);
    return !reader.failed;
}

cJSON *batch_answer_encode(const struct batch_answer *answer) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "status", status_names[answer->status]);
    cJSON_AddNumberToObject(json, "stored", answer->stored);
    return json;
}

bool batch_answer_decode(const cJSON *json, struct batch_answer *answer, struct error *error) {
    struct json_reader reader = {json, error, false};
    answer->status = json_choice(&reader, "status", status_names);
    answer->stored = json_count(&reader, "stored", 0, BATCH_CURVES_MAX);
    return !reader.failed;
}
