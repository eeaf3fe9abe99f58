// The command line of all three programs: commands, --help, --version and settings. A flag
// overrides a variable, which overrides the INI file, which overrides the default.
#pragma once

#include "common/log.h"
#include "common/settings.h"

#define ADIT_VERSION "0.2.0"

// Besides EXIT_SUCCESS and EXIT_FAILURE: the command line or the settings are wrong.
enum { EXIT_USAGE = 2 };

// A program with this setting in its table logs in the chosen format. The field is an unsigned.
#define LOG_FORMAT_NAME "log-format"
#define LOG_FORMAT_SETTING(field)                                                                  \
    {                                                                                              \
        LOG_FORMAT_NAME, "NAME", field, setting_choice, "text",                                    \
            .choices = log_format_names, .help = "text, or json for one object a line"             \
    }

struct invocation {
    const struct program *program;
    const void *options;
    const char *operand; // The word after the command, if it takes one.
    const char *second_operand;
    const char *config; // The settings file, or NULL.
    char **argv;
};

typedef bool command_runner(const struct invocation *invocation, struct error *error);

struct command {
    const char *name;    // One or two words, or "" for what the program does by default.
    const char *operand; // Names the one or two words that follow, or NULL. [Optional].
    command_runner *run;
    const char *help; // NULL for a command that --help does not list.
};

struct program {
    const char *name, *section, *help;
    const struct command *commands; // Ends with a command that has no name.
    const struct setting *settings;
    const struct named_sections *upstreams; // May be NULL.

    // Checks the options together, once all are read. May be NULL.
    bool (*complete)(void *options, struct error *error);

    const char *summary, *example; // For its manual page: a few words, and some command lines.
    bool reads_environment;
};

// Fills the zeroed `options`, runs the command and returns the exit status.
int program_run(const struct program *program, void *options, char **argv);

// Fills another zeroed `options` from the same command line, and reads the settings file again.
MUST_USE bool program_reread(const struct invocation *invocation, void *options,
                             struct error *error);
