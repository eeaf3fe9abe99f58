// What a shell offers for the next word, from a program's commands and settings.
#include <stdio.h>
#include <string.h>

#include "common/program_private.h"

enum { WORDS_MAX = 3 };

// What has been typed before the word that is being completed.
struct typed_words {
    const char *words[WORDS_MAX + 1]; // The words that are not flags or their values.
    size_t count;
    bool wants_value;
    const struct setting *setting; // The flag that wants a value. NULL for --config.
};

static void take_word(const struct program *program, const char *word, struct typed_words *typed) {
    if (strncmp(word, "--", 2) == 0) {
        typed->setting = settings_find(program->settings, word + 2);
        typed->wants_value =
            typed->setting ? !!typed->setting->value_name : strcmp(word, "--config") == 0;
    } else if (typed->wants_value) {
        typed->wants_value = false;
    } else if (typed->count < WORDS_MAX) {
        typed->words[typed->count++] = word;
    }
}

static bool offer(const char *partial, const char *prefix, const char *name, const char *help) {
    char word[64];
    snprintf(word, sizeof word, "%s%.*s", prefix, (int)strcspn(name, " "), name);
    bool fits = strncmp(word, partial, strlen(partial)) == 0;
    if (fits)
        printf("%s\t%s\n", word, help);
    return fits;
}

// A first word that several commands share is offered once for each, and shells merge those.
static bool offer_commands(const struct program *program, const struct typed_words *typed,
                           const char *partial) {
    bool any = false;
    size_t length = typed->count == 1 ? strlen(typed->words[0]) : 0;
    for (const struct command *command = program->commands; command->name; command++) {
        const char *name = command->name;
        if (command->help && typed->count == 0)
            any |= offer(partial, "", name, strchr(name, ' ') ? "" : command->help);
        else if (command->help && length && strncmp(name, typed->words[0], length) == 0 &&
                 name[length] == ' ')
            any |= offer(partial, "", name + length + 1, command->help);
    }
    return any;
}

void completion_print(const struct program *program, char *const *words) {
    struct typed_words typed = {0};
    for (; words[0] && words[1]; words++)
        take_word(program, *words, &typed);
    const char *partial = *words ? *words : "";
    if (typed.wants_value) {
        const char *const *choice = typed.setting ? typed.setting->choices : NULL;
        for (; choice && *choice; choice++)
            offer(partial, "", *choice, "");
        return;
    }
    const struct command *command = program_find_command(program, typed.words);
    bool wants_operand =
        command && command->operand && !*program_words_after(command->name, typed.words);
    if (*partial != '-' && (offer_commands(program, &typed, partial) || wants_operand))
        return;
    for (const struct setting *setting = program->settings; setting->name; setting++)
        if (setting_serves(setting, program_command_bit(program, command)))
            offer(partial, "--", setting->name, setting->help);
    offer(partial, "--", "config", "an INI file of options");
    offer(partial, "--", "help", "show the options");
    offer(partial, "--", "version", "show the version");
}
