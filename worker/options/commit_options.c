#include "worker/options/commit_options.h"

#include <stdio.h>
#include <string.h>

#include "common/text.h"
#include "worker/options/options.h"

const char *const commit_layout_names[] = {"column-major", "row-major", "fri", "auto", NULL};
const char *const commit_leaf_names[] = {"pair", "row", NULL};

bool setting_column_range(const struct setting *setting, const char *text, void *field,
                          struct error *error) {
    char start[32];
    size_t length = strcspn(text, ":");
    uint64_t first, end;
    snprintf(start, sizeof start, "%.*s", (int)length, text);
    if (!text[length] || length >= sizeof start ||
        !whole_parse(start, 0, UINT64_MAX, &first, error) ||
        !whole_parse(text + length + 1, 0, UINT64_MAX, &end, error) || first >= end)
        return fail(error, "must be A:B with A below B, for columns A to B - 1");
    *(struct column_range *)field = (struct column_range){first, end - first};
    return true;
}
