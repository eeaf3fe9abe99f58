// Finding a command in a program's table, from the words of a command line.
#include <string.h>

#include "common/program_private.h"

const char *const *program_words_after(const char *name, const char *const *words) {
    for (; *name; words++) {
        size_t length = strcspn(name, " ");
        if (!*words || strlen(*words) != length || strncmp(*words, name, length) != 0)
            return NULL;
        name += length + (name[length] == ' ');
    }
    return words;
}

const struct command *program_find_command(const struct program *program,
                                           const char *const *words) {
    const struct command *best = NULL;
    for (const struct command *command = program->commands; command->name; command++)
        if (program_words_after(command->name, words) &&
            (!best || strlen(command->name) > strlen(best->name)))
            best = command;
    return best;
}

uint64_t program_command_bit(const struct program *program, const struct command *command) {
    return command ? UINT64_C(1) << (command - program->commands) : 0;
}
