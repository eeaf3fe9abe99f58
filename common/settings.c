#include "common/settings.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"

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

bool settings_same_name(const char *typed, const char *name) {
    for (; *name; name++, typed++)
        if (*name != (*typed == '_' ? '-' : tolower((unsigned char)*typed)))
            return false;
    return !*typed;
}

const struct setting *settings_find(const struct setting *table, const char *name) {
    for (; table->name; table++)
        if (settings_same_name(name, table->name))
            return table;
    return NULL;
}

bool setting_apply(const struct setting *setting, const char *text, void *options,
                   struct error *error) {
    return setting->parse(setting, text, (char *)options + setting->offset, error);
}

bool settings_apply_defaults(const struct setting *table, void *options, struct error *error) {
    for (; table->name; table++)
        if (table->fallback && !setting_apply(table, table->fallback, options, error))
            return fail(error, "the default of %s %s", table->name, error->message);
    return true;
}

const struct setting *settings_missing(const struct setting *table, uint64_t command,
                                       uint64_t given) {
    for (; table->name; table++, given >>= 1)
        if (table->required & command && !(given & 1))
            return table;
    return NULL;
}
