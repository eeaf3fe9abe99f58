// Known answers: in hex, and in the files of $ADIT_VECTORS.
#pragma once

#include "tests/unit/testing.h"

#include <stdio.h>

#include "common/file.h"
#include "proto/json.h"

static inline void parse(const char *text, uint8_t *bytes, size_t size) {
    struct error error;
    assert_succeeds(hex_parse(text, bytes, size, &error));
}

static inline void assert_hex(const uint8_t *bytes, size_t size, const char *expected) {
    char text[2 * HASH_MAX + 1];
    hex_encode(bytes, size, text);
    assert_string_equal(text, expected);
}

static inline const char *text_of(const cJSON *object, const char *field) {
    const char *text = cJSON_GetStringValue(json_find(object, field));
    assert_non_null(text);
    return text;
}

static inline void check_each(const cJSON *file, const char *field, void (*check)(const cJSON *)) {
    const cJSON *vector, *vectors = json_find(file, field);
    assert_true(cJSON_GetArraySize(vectors) > 0);
    cJSON_ArrayForEach (vector, vectors)
        check(vector);
}

// Skips the test if there is no such file.
static inline cJSON *read_vectors(const char *name) {
    static char text[1 << 20];
    char path[4096];
    struct error error;
    snprintf(path, sizeof path, "%s/%s", getenv("ADIT_VECTORS") ? getenv("ADIT_VECTORS") : ".",
             name);
    if (!file_read_text(path, text, sizeof text, &error)) {
        print_message("The full set of vectors is not here: %s\n", error.message);
        skip();
    }
    return cJSON_Parse(text);
}
