// A test tells a fake GPU what to do through small files, such as $FAKE_GPUS/gpu0.celsius.
#pragma once

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

// The number in the file, or 0 if there is none.
static inline unsigned long cue(const char *gpu, const char *name) {
    char path[PATH_MAX], text[32] = "";
    snprintf(path, sizeof path, "%s/%s.%s", getenv("FAKE_GPUS"), gpu, name);
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    unsigned long number = fgets(text, sizeof text, file) ? strtoul(text, NULL, 10) : 0;
    fclose(file);
    return number;
}
