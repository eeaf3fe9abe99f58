// One line per event on standard error, with its time and level. Safe from any thread.
#pragma once

#include "common/error.h"

// Control characters become '?', so no text can forge a line or steer a terminal.
PRINTF_LIKE(2) void log_line(const char *level, const char *format, ...);

#define log_info(...) log_line("info", __VA_ARGS__)
#define log_warning(...) log_line("warning", __VA_ARGS__)
#define log_error(...) log_line("error", __VA_ARGS__)
