#include "proto/json.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "proto/names.h"

void json_refuse(struct json_reader *reader, const char *key, const char *cause) {
    if (!reader->failed)
        error_set(reader->error, "%.64s %s", key, cause);
    reader->failed = true;
}

void json_allow_keys(struct json_reader *reader, const char *const *keys) {
    if (!cJSON_IsObject(reader->object)) {
        json_refuse(reader, "an item", "must be an object");
        return;
    }
    for (const cJSON *item = reader->object->child; item; item = item->next) {
        const char *const *key = keys;
        while (*key && strcmp(*key, item->string) != 0)
            key++;
        if (!*key)
            json_refuse(reader, item->string, "is not a field of this request");
    }
}

bool json_has(const struct json_reader *reader, const char *key) {
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(reader->object, key);
    return item && !cJSON_IsNull(item);
}

static const cJSON *field(struct json_reader *reader, const char *key,
                          cJSON_bool (*is_kind)(const cJSON *), const char *wrong_kind) {
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(reader->object, key);
    if (!is_kind(item))
        json_refuse(reader, key, json_has(reader, key) ? wrong_kind : "is missing");
    return reader->failed ? NULL : item;
}

const char *json_string(struct json_reader *reader, const char *key) {
    const cJSON *item = field(reader, key, cJSON_IsString, "must be a string");
    return item ? item->valuestring : "";
}

bool json_bool(struct json_reader *reader, const char *key) {
    return cJSON_IsTrue(field(reader, key, cJSON_IsBool, "must be true or false"));
}

double json_real(struct json_reader *reader, const char *key, double min, double max) {
    double value = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(reader->object, key));
    if (!reader->failed && value >= min && value <= max) // What is no number is NAN.
        return value;
    struct error cause;
    error_set(&cause, "must be a number from %g to %g", min, max);
    json_refuse(reader, key, json_has(reader, key) ? cause.message : "is missing");
    return 0;
}

unsigned json_choice(struct json_reader *reader, const char *key, const char *const *choices) {
    struct error cause;
    unsigned index;
    if (choice_parse(json_string(reader, key), choices, &index, &cause))
        return index;
    json_refuse(reader, key, cause.message);
    return 0;
}

const cJSON *json_array(struct json_reader *reader, const char *key, int most) {
    const cJSON *array = field(reader, key, cJSON_IsArray, "must be an array");
    if (cJSON_GetArraySize(array) <= most)
        return array;
    struct error cause;
    error_set(&cause, "may have at most %d items", most);
    json_refuse(reader, key, cause.message);
    return NULL;
}

const cJSON *json_object(struct json_reader *reader, const char *key) {
    return field(reader, key, cJSON_IsObject, "must be an object");
}

void json_hex(struct json_reader *reader, const char *key, uint8_t *bytes, size_t size) {
    struct error cause;
    if (!hex_parse(json_string(reader, key), bytes, size, &cause))
        json_refuse(reader, key, cause.message);
}

void json_text(struct json_reader *reader, const char *key, char *text, size_t size) {
    const char *value = json_string(reader, key);
    size_t length = 0;
    while (isprint((unsigned char)value[length]))
        length++;
    if (length == 0 || length >= size || value[length]) {
        struct error cause;
        error_set(&cause, "must be 1 to %zu printable ASCII characters", size - 1);
        json_refuse(reader, key, cause.message);
    }
    snprintf(text, size, "%s", reader->failed ? "" : value);
}

const struct algo *json_algo(struct json_reader *reader) {
    struct error cause;
    const struct algo *algo;
    if (!algo_parse(json_string(reader, "algo"), &algo, &cause))
        json_refuse(reader, "algo", cause.message);
    return reader->failed ? NULL : algo;
}

void json_template(struct json_reader *reader, const struct algo *algo, uint8_t *bytes) {
    struct error cause;
    if (!template_parse(algo, json_string(reader, "template"), bytes, &cause))
        json_refuse(reader, "template", cause.message);
}

const char *json_digits(struct json_reader *reader, const cJSON *item, const char *name,
                        struct short_text *spare) {
    if (cJSON_IsString(item))
        return item->valuestring;
    double number = cJSON_GetNumberValue(item);
    *spare = (struct short_text){""};
    if (!item)
        json_refuse(reader, name, "is missing");
    else if (number >= 0x1p53)
        json_refuse(reader, name, "is too large for a JSON number: send it as a decimal string");
    else if (number >= 0 && number == floor(number))
        *spare = decimal_text((uint64_t)number);
    return spare->text;
}

uint64_t json_whole_item(struct json_reader *reader, const cJSON *item, const char *name,
                         uint64_t min, uint64_t max) {
    struct short_text spare;
    struct error cause;
    uint64_t value;
    if (!decimal_parse(json_digits(reader, item, name, &spare), min, max, &value, &cause))
        json_refuse(reader, name, cause.message);
    return reader->failed ? 0 : value;
}

uint64_t json_whole(struct json_reader *reader, const char *key, uint64_t min, uint64_t max) {
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(reader->object, key);
    return json_whole_item(reader, item, key, min, max);
}

struct difficulty json_difficulty(struct json_reader *reader, const struct algo *algo) {
    struct short_text spare;
    struct error cause;
    struct difficulty difficulty = {0};
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(reader->object, "difficulty");
    if (!difficulty_parse(algo, json_digits(reader, item, "difficulty", &spare), &difficulty,
                          &cause))
        json_refuse(reader, "difficulty", cause.message);
    return difficulty;
}

const cJSON *json_find(const cJSON *object, const char *field) {
    for (const char *dot; (dot = strchr(field, '.')); field = dot + 1) {
        char key[64];
        snprintf(key, sizeof key, "%.*s", (int)(dot - field), field);
        object = cJSON_GetObjectItemCaseSensitive(object, key);
    }
    return cJSON_GetObjectItemCaseSensitive(object, field);
}

cJSON *json_make_hex(const uint8_t *bytes, size_t size) {
    char text[2 * TEMPLATE_MAX + 1];
    assert(size <= TEMPLATE_MAX);
    hex_encode(bytes, size, text);
    return cJSON_CreateString(text);
}

void json_put_hex(cJSON *object, const char *key, const uint8_t *bytes, size_t size) {
    cJSON_AddItemToObject(object, key, json_make_hex(bytes, size));
}

void json_put_whole(cJSON *object, const char *key, uint64_t value) {
    cJSON_AddStringToObject(object, key, decimal_text(value).text);
}

void json_put_text_or_null(cJSON *object, const char *key, const char *text) {
    cJSON_AddItemToObject(object, key, *text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

cJSON *json_append_object(cJSON *array) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

char *json_print(const cJSON *json) {
    char *text = cJSON_PrintBuffered(json, 1000, false); // Room for most, with no growing.
    require(text, "out of memory");
    return text;
}

void json_print_line(const cJSON *json) {
    char *text = json_print(json);
    puts(text);
    free(text);
}
