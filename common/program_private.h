// Help, manual pages and completion, all made from a program's tables of commands and settings.
#pragma once

#include "common/program.h"

// The words that follow a command's name, or NULL if they do not begin with it.
const char *const *program_words_after(const char *name, const char *const *words);

// The command with the longest name that the words begin with, or NULL.
__attribute__((nonnull)) const struct command *program_find_command(const struct program *program,
                                                                    const char *const *words);

uint64_t program_command_bit(const struct program *program, const struct command *command);

// --help, of one command or of them all.
void help_print(const struct program *program, const struct command *command);

// --manual: its page for man(1).
void manual_print(const struct program *program);

// --complete: the completions of the last word, one to a line, each with a tab and its help. If
// nothing is printed, the shell should offer file names.
void completion_print(const struct program *program, char *const *words);
