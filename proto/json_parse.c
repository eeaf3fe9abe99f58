// Parses JSON, and refuses the malformed text that cJSON would accept.
#include <ctype.h>
#include <pthread.h>
#include <string.h>

#include "proto/json.h"

// Each scanner steps over one token and returns NULL, or stops at a fault and names it.

static const char *scan_string(const char **cursor) {
    for (++*cursor; **cursor != '"'; ++*cursor) {
        const char *at = *cursor;
        if ((unsigned char)*at < ' ')
            return *at ? "a string holds a control character" : "a string does not end";
        if (*at != '\\' || !at[1])
            continue;
        if (strncmp(at, "\\u0000", 6) == 0)
            return "a string holds a NUL";
        if (at[1] == 'u' && strspn(at + 2, "0123456789abcdefABCDEF") < 4)
            return "a \\u escape needs four hex digits";
        ++*cursor;
    }
    ++*cursor;
    return NULL;
}

static const char *scan_number(const char **cursor) {
    const char *digits = *cursor + (**cursor == '-');
    size_t length = strspn(digits, "0123456789");
    if (length == 0 || (length > 1 && *digits == '0') ||
        (digits[length] == '.' && !isdigit((unsigned char)digits[length + 1])))
        return "a number is malformed";
    *cursor = digits + strspn(digits, "0123456789.eE+-");
    return NULL;
}

// Finds the faults that cJSON would miss.
static const char *scan(const char **cursor, const char *end) {
    const char *fault = NULL;
    for (int depth = 0; *cursor < end && !fault;) {
        unsigned char next = (unsigned char)**cursor;
        depth += (next == '{' || next == '[') - (next == '}' || next == ']');
        if (next == '"')
            fault = scan_string(cursor);
        else if (next == '-' || isdigit(next))
            fault = scan_number(cursor);
        else if (depth > JSON_DEPTH_MAX)
            fault = "it is nested too deeply";
        else if (next < ' ' && next != '\t' && next != '\r' && next != '\n')
            fault = "there is a control character";
        else
            ++*cursor;
    }
    return fault;
}

// NOLINTNEXTLINE(misc-no-recursion): scan() has bounded the depth.
static bool check_keys(const cJSON *container, struct error *error) {
    int keys = 0;
    for (const cJSON *item = container->child; item; item = item->next) {
        if (item->string && ++keys > JSON_KEYS_MAX)
            return fail(error, "an object has more than %d keys", JSON_KEYS_MAX);
        if (item->string && cJSON_GetObjectItemCaseSensitive(container, item->string) != item)
            return fail(error, "the key \"%.64s\" is repeated", item->string);
        if (!check_keys(item, error))
            return false;
    }
    return true;
}

// Each parse by cJSON writes the global behind cJSON_GetErrorPtr(), so threads take turns.
static cJSON *parse_locked(const char *text, size_t size, const char **end) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    cJSON *json = cJSON_ParseWithLengthOpts(text, size + 1, end, true);
    pthread_mutex_unlock(&mutex);
    return json;
}

cJSON *json_parse(const char *text, size_t size, struct error *error) {
    const char *cursor = text, *fault = scan(&cursor, text + size);
    cJSON *json = fault ? NULL : parse_locked(text, size, &cursor);
    if (size == 0)
        error_set(error, "expected a JSON object, and got nothing");
    else if (!json)
        error_set(error, "malformed JSON at byte %td%s%s", cursor - text + 1, fault ? ": " : "",
                  fault ? fault : "");
    else if (!cJSON_IsObject(json))
        error_set(error, "expected a JSON object");
    else if (check_keys(json, error))
        return json;
    cJSON_Delete(json);
    return NULL;
}

const char *json_find_raw(const char *text, const char *key, size_t *size) {
    for (const char *cursor = strchr(text, '{'); cursor && *cursor != '}';
         cursor = strpbrk(cursor, ",}")) {
        cJSON *name = cJSON_ParseWithOpts(cursor + 1, &cursor, false);
        bool named = cJSON_IsString(name), found = named && strcmp(name->valuestring, key) == 0;
        cJSON_Delete(name);
        if (!named)
            break;
        const char *value = cursor + strspn(cursor, ": \t\r\n");
        cJSON_Delete(cJSON_ParseWithOpts(value, &cursor, false));
        *size = (size_t)(cursor - value);
        if (found)
            return value;
    }
    return NULL;
}
