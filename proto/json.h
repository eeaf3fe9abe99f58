// Strict JSON over cJSON, which by itself lets through much that is not JSON and rounds numbers.
#pragma once

#include <cjson/cJSON.h>
#include <stdint.h>

#include "common/text.h"
#include "proto/difficulty.h"

enum { JSON_DEPTH_MAX = 16, JSON_KEYS_MAX = 64 };

// Parses one object. text[size] must be NUL. Safe from any thread, as cJSON_Parse() is not.
MUST_USE cJSON *json_parse(const char *text, size_t size, struct error *error);

// Finds the unparsed value of a top-level field, or returns NULL. Use it for a number that must
// keep its exact digits, which parsing to a double could change.
const char *json_find_raw(const char *text, const char *key, size_t *size);

// Reads an object's fields. The first failure is remembered, and later reads give zeros. So a
// decoder reads every field, and checks `failed` once. A null counts as a missing field.
struct json_reader {
    const cJSON *object;
    struct error *error;
    bool failed;
};

// Fails with "KEY <cause>". The cause may be reader->error->message.
void json_refuse(struct json_reader *reader, const char *key, const char *cause);

// Fails unless the reader holds an object whose keys are all in the NULL-terminated list.
void json_allow_keys(struct json_reader *reader, const char *const *keys);

bool json_has(const struct json_reader *reader, const char *key);
const char *json_string(struct json_reader *reader, const char *key);
bool json_bool(struct json_reader *reader, const char *key);
double json_real(struct json_reader *reader, const char *key, double min, double max);
unsigned json_choice(struct json_reader *reader, const char *key, const char *const *choices);
const cJSON *json_array(struct json_reader *reader, const char *key, int most);
const cJSON *json_object(struct json_reader *reader, const char *key);
void json_hex(struct json_reader *reader, const char *key, uint8_t *bytes, size_t size);

// A string of 1 to size - 1 printable ASCII characters.
void json_text(struct json_reader *reader, const char *key, char *text, size_t size);

// The field "algo". NULL once the reader has failed.
const struct algo *json_algo(struct json_reader *reader);

// The field "template".
void json_template(struct json_reader *reader, const struct algo *algo, uint8_t *bytes);

// The digits of a whole number: a string as it is, or a JSON integer that a double holds exactly,
// written into `spare`. `name` is for messages.
const char *json_digits(struct json_reader *reader, const cJSON *item, const char *name,
                        struct short_text *spare);
uint64_t json_whole_item(struct json_reader *reader, const cJSON *item, const char *name,
                         uint64_t min, uint64_t max);
uint64_t json_whole(struct json_reader *reader, const char *key, uint64_t min, uint64_t max);

// The field "difficulty", which can be as wide as a hash.
struct difficulty json_difficulty(struct json_reader *reader, const struct algo *algo);

// An object's field "key", or "key.key" within that. NULL if there is none.
const cJSON *json_find(const cJSON *object, const char *field);

cJSON *json_make_hex(const uint8_t *bytes, size_t size);
void json_put_hex(cJSON *object, const char *key, const uint8_t *bytes, size_t size);
void json_put_whole(cJSON *object, const char *key, uint64_t value); // As a decimal string.
void json_put_text_or_null(cJSON *object, const char *key, const char *text); // Null for "".

// Appends an empty object to an array, and returns it.
cJSON *json_append_object(cJSON *array);

// On one line, for the caller to free.
MUST_USE char *json_print(const cJSON *json);

// Prints the JSON as one line on standard output.
void json_print_line(const cJSON *json);
