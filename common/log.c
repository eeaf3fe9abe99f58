#include "common/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/clock.h"
#include "common/text.h"

void log_line(const char *level, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_defuse(message);
    fprintf(stderr, "%s %s: %s\n", time_text(clock_now()).text, level, message);
}
