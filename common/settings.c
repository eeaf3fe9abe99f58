#include "common/settings.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"

enum { FILE_MAX = 256 * 1024 };

bool setting_switch(const struct setting *setting, const char *text, void *field,
                    struct error *error) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
    unsigned index;
    if (!choice_parse(text, words, &index, error))
        return fail(error, "must be true or false");
    *(bool *)field = index % 2;
    return true;
}

bool setting_text(const struct setting *setting, const char *text, void *field,
                  struct error *error) {
    if (!*text || strlen(text) >= setting->size)
        return fail(error, "must be 1 to %zu characters", setting->size - 1);
    snprintf(field, setting->size, "%s", text);
    return true;
}

bool setting_whole(const struct setting *setting, const char *text, void *field,
                   struct error *error) {
    return whole_parse(text, setting->min, setting->max, field, error);
}

bool setting_real(const struct setting *setting, const char *text, void *field,
                  struct error *error) {
    return real_parse(text, (double)setting->min, (double)setting->max, field, error);
}

bool setting_choice(const struct setting *setting, const char *text, void *field,
                    struct error *error) {
    return choice_parse(text, setting->choices, field, error);
}

static bool is_name(const char *name, const char *text) {
    for (; *name; name++, text++)
        if (*name != (*text == '_' ? '-' : tolower((unsigned char)*text)))
            return false;
    return !*text;
}

const struct setting *settings_find(const struct setting *table, const char *name) {
    for (; table->name; table++)
        if (is_name(table->name, name))
            return table;
    return NULL;
}

bool setting_apply(const struct setting *setting, const char *text, void *options,
                   struct error *error) {
    return setting->parse(setting, text, (char *)options + setting->offset, error);
}

struct reading {
    const struct setting *table;
    const char *section;
    unsigned command;
    void *options;
    uint64_t given;
    struct error *error;
};

static bool apply_unquoted(const struct setting *setting, const char *value, void *options,
                           struct error *error) {
    size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
        return setting_apply(setting, value, options, error);
    char *inner = memcpy(allocate(length), value + 1, length - 2);
    bool applied = setting_apply(setting, inner, options, error);
    free(inner);
    return applied;
}

static int read_key(void *user, const char *section, const char *key, const char *value) {
    static const char *const sections[] = {"server", "worker", "client", NULL};
    struct reading *reading = user;
    struct error *error = reading->error;
    struct error cause;
    unsigned index;
    if (*section && !choice_parse(section, sections, &index, &cause))
        return fail(error, "the section [%s] %s", section, cause.message);
    if (*section && strcmp(sections[index], reading->section) != 0)
        return true;

    const struct setting *setting = settings_find(reading->table, key);
    if (!setting)
        return fail(error, "there is no setting \"%s\"", key);
    uint64_t bit = UINT64_C(1) << (setting - reading->table);
    if (reading->given & bit)
        return fail(error, "%s is set twice", setting->name);
    reading->given |= bit;
    return !setting_serves(setting, reading->command) ||
           apply_unquoted(setting, value, reading->options, &cause) ||
           fail(error, "%s %s", setting->name, cause.message);
}

static bool read_keys(const char *path, const char *text, struct reading *reading) {
    for (const char *end = text; (end = strchr(end, '\r')); end++)
        if (end[1] != '\n' && end[1] != '\r' && end[1] != '\0')
            return fail(reading->error, "%s ends a line with CR alone: use LF or CRLF", path);

    ini_allow_multiline = false; // An indented line is a key like any other.
    ini_inline_comment_prefixes = ";#";
    ini_max_line = FILE_MAX + 3;
    ini_stop_on_first_error = true;
    error_set(reading->error, "expected \"name = value\" or \"[section]\"");
    int line = ini_parse_string(text, read_key, reading);
    return line == 0 ||
           fail(reading->error, "%s, line %d: %s", path, line, reading->error->message);
}

bool settings_read_file(const struct setting *table, const char *path, const char *section,
                        unsigned command, void *options, uint64_t *given, struct error *error) {
    struct reading reading = {table, section, command, options, 0, error};
    char *text = allocate(FILE_MAX);
    bool read = file_read_text(path, text, FILE_MAX, error) && read_keys(path, text, &reading);
    free(text);
    *given |= reading.given;
    return read;
}
