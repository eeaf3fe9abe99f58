#include "proto/ecm/batch.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

void json_number_item(struct json_reader *reader, const cJSON *item, const char *name,
                      uint32_t bits, mpz_t number) {
    const char *text = cJSON_IsString(item) ? item->valuestring : "";
    size_t length = strspn(text, "0123456789abcdefABCDEF");
    if (length > 0 && length <= NUMBER_BITS_MAX / 4 && !text[length] &&
        mpz_set_str(number, text, 16) == 0 && mpz_sizeinbase(number, 2) <= bits)
        return;
    struct error cause;
    error_set(&cause, "must be a number in hex, of at most %u bits", bits);
    json_refuse(reader, name, cause.message);
}

cJSON *json_make_number(const mpz_t number) {
    char text[NUMBER_BITS_MAX / 4 + 2];
    assert(mpz_sizeinbase(number, 2) <= NUMBER_BITS_MAX);
    return cJSON_CreateString(mpz_get_str(text, 16, number));
}

uint32_t json_count(struct json_reader *reader, const char *key, uint32_t min, uint32_t max) {
    if (cJSON_IsString(json_find(reader->object, key)))
        json_refuse(reader, key, "must be a number");
    return (uint32_t)json_whole(reader, key, min, max);
}

cJSON *batch_request_encode(const struct batch_request *request) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "worker", request->worker);
    cJSON *widths = cJSON_AddArrayToObject(json, "widths");
    for (size_t i = 0; i < request->capacity_count; i++) {
        cJSON *width = json_append_object(widths);
        cJSON_AddNumberToObject(width, "bits", request->capacities[i].bits);
        cJSON_AddNumberToObject(width, "curves", request->capacities[i].curves);
    }
    if (request->rounds > 1)
        cJSON_AddNumberToObject(json, "rounds", request->rounds);
    if (request->stage2)
        cJSON_AddNumberToObject(json, "stage2", request->stage2);
    return json;
}

bool batch_request_decode(const cJSON *json, struct batch_request *request, struct error *error) {
    struct json_reader reader = {json, error, false};
    *request = (struct batch_request){.rounds = 1};
    json_worker(&reader, request->worker);
    if (json_has(&reader, "rounds"))
        request->rounds = json_count(&reader, "rounds", 1, UINT32_MAX);
    if (json_has(&reader, "stage2"))
        request->stage2 = json_count(&reader, "stage2", 0, UINT32_MAX);
    const cJSON *widths = json_array(&reader, "widths", BATCH_WIDTHS_MAX);
    cJSON_ArrayForEach (reader.object, widths) {
        struct batch_capacity *capacity = &request->capacities[request->capacity_count++];
        capacity->bits = json_count(&reader, "bits", 1, UINT16_MAX);
        capacity->curves = json_count(&reader, "curves", 1, UINT32_MAX);
    }
    if (request->capacity_count == 0)
        json_refuse(&reader, "widths", "must name a width");
    return !reader.failed;
}

cJSON *curve_batch_encode(const struct curve_batch *batch) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "batch", batch->id);
    cJSON_AddNumberToObject(json, "b1", (double)batch->b1);
    if (batch->b2)
        cJSON_AddNumberToObject(json, "b2", (double)batch->b2);
    cJSON_AddNumberToObject(json, "bits", batch->bits);
    cJSON *numbers = cJSON_AddArrayToObject(json, "numbers");
    for (size_t i = 0; i < batch->number_count; i++)
        cJSON_AddItemToArray(numbers, json_make_number(batch->numbers[i]));
    cJSON *leases = cJSON_AddArrayToObject(json, "leases");
    for (size_t i = 0; i < batch->lease_count; i++) {
        cJSON *lease = json_append_object(leases);
        cJSON_AddNumberToObject(lease, "number", batch->leases[i].number);
        cJSON_AddNumberToObject(lease, "first_sigma", batch->leases[i].first_sigma);
        cJSON_AddNumberToObject(lease, "curves", batch->leases[i].curves);
    }
    cJSON_AddNumberToObject(json, "expires_in_seconds", batch->expires_in_seconds);
    return json;
}

static void read_numbers(struct json_reader *reader, struct curve_batch *batch) {
    const cJSON *item, *items = json_array(reader, "numbers", BATCH_NUMBERS_MAX);
    size_t capacity = 0;
    cJSON_ArrayForEach (item, items) {
        batch->numbers = reserve(batch->numbers, &capacity, batch->number_count + 1, sizeof(mpz_t));
        mpz_ptr number = batch->numbers[batch->number_count++];
        mpz_init(number);
        json_number_item(reader, item, "each of numbers", batch->bits, number);
        if (mpz_even_p(number) || mpz_sizeinbase(number, 2) < NUMBER_BITS_MIN)
            json_refuse(reader, "each of numbers", "must be odd, and large enough for curves");
    }
    if (batch->number_count == 0)
        json_refuse(reader, "numbers", "must hold a number");
}

static void read_leases(struct json_reader *reader, struct curve_batch *batch) {
    const cJSON *items = json_array(reader, "leases", BATCH_LEASES_MAX);
    size_t capacity = 0;
    cJSON_ArrayForEach (reader->object, items) {
        struct batch_lease lease;
        lease.number = json_count(reader, "number", 0, (uint32_t)batch->number_count - 1);
        lease.first_sigma = json_count(reader, "first_sigma", SIGMA_MIN, SIGMA_MAX);
        lease.curves = json_count(reader, "curves", 1, SIGMA_MAX - lease.first_sigma + 1);
        if (lease.curves > BATCH_CURVES_MAX - batch->curves)
            json_refuse(reader, "leases", "hold too many curves");
        if (reader->failed)
            return;
        batch->leases = reserve(batch->leases, &capacity, batch->lease_count + 1, sizeof lease);
        batch->leases[batch->lease_count++] = lease;
        batch->curves += lease.curves;
    }
    if (batch->lease_count == 0)
        json_refuse(reader, "leases", "must hold a lease");
}

bool curve_batch_decode(const cJSON *json, struct curve_batch *batch, struct error *error) {
    struct json_reader reader = {json, error, false};
    *batch = (struct curve_batch){0};
    json_text(&reader, "batch", batch->id, sizeof batch->id);
    batch->b1 = json_whole(&reader, "b1", B1_MIN, B1_MAX);
    if (json_has(&reader, "b2"))
        batch->b2 = json_whole(&reader, "b2", 0, ECM_B2_MAX);
    if (batch->b2 && batch->b2 <= batch->b1)
        json_refuse(&reader, "b2", "must be 0, or above b1");
    batch->bits = json_count(&reader, "bits", 1, UINT16_MAX);
    batch->expires_in_seconds = json_real(&reader, "expires_in_seconds", 0, 1e9);
    read_numbers(&reader, batch);
    read_leases(&reader, batch);
    if (reader.failed)
        curve_batch_destroy(batch);
    return !reader.failed;
}

void curve_batch_destroy(struct curve_batch *batch) {
    for (size_t i = 0; i < batch->number_count; i++)
        mpz_clear(batch->numbers[i]);
    free(batch->numbers);
    free(batch->leases);
    *batch = (struct curve_batch){0};
}
