// One line per event on standard error, with its time and level. Safe from any thread.
#pragma once

#include "common/error.h"

enum log_level { LOG_INFO, LOG_WARNING, LOG_ERROR };
enum log_format { LOG_TEXT, LOG_JSON };

extern const char *const log_format_names[];

// Call it before the program starts a second thread.
void log_set_format(enum log_format format);
enum log_format log_format(void);

// Control characters become '?', so that no message can forge a line or send a terminal escapes.
PRINTF_LIKE(2) void log_line(enum log_level level, const char *format, ...);

#define log_info(...) log_line(LOG_INFO, __VA_ARGS__)
#define log_warning(...) log_line(LOG_WARNING, __VA_ARGS__)
#define log_error(...) log_line(LOG_ERROR, __VA_ARGS__)
