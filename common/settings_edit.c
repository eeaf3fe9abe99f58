// Changing some keys of an INI file, and leaving the rest as its owner wrote it.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/settings.h"

struct settings_edit {
    const char *section;
    const struct setting_change *changes;
    FILE *out;
    bool inside; // In the section that is being edited, or before the first section.
    bool placed;
};

static void place_changes(struct settings_edit *edit) {
    for (const struct setting_change *change = edit->changes; change->name; change++)
        if (*change->value)
            fprintf(edit->out, "%s = %s\n", change->name, change->value);
    edit->placed = true;
}

static bool is_changed(const struct settings_edit *edit, const char *key) {
    for (const struct setting_change *change = edit->changes; change->name; change++)
        if (settings_same_name(key, change->name))
            return true;
    return false;
}

static void copy_line(struct settings_edit *edit, const char *line) {
    char word[64];
    bool heading = sscanf(line, " [ %63[^] \t]", word) == 1;
    if (heading)
        edit->inside = strcasecmp(word, edit->section) == 0;
    else if (edit->inside && sscanf(line, " %63[^=: \t]", word) == 1 && is_changed(edit, word))
        return;
    fprintf(edit->out, "%s\n", line);
    if (heading && edit->inside && !edit->placed)
        place_changes(edit);
}

char *settings_edit_file(const char *path, const char *section,
                         const struct setting_change *changes, struct error *error) {
    char *text = allocate(SETTINGS_FILE_MAX);
    if (access(path, F_OK) == 0 && !file_read_text(path, text, SETTINGS_FILE_MAX, error)) {
        free(text);
        return NULL;
    }
    struct text_buffer buffer;
    struct settings_edit edit = {section, changes, text_buffer_open(&buffer), .inside = true};
    for (char *rest = text; rest && *rest;)
        copy_line(&edit, strsep(&rest, "\n"));
    if (!edit.placed) {
        fprintf(edit.out, "[%s]\n", section);
        place_changes(&edit);
    }
    free(text);
    return text_buffer_close(&buffer);
}
