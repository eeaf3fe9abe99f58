#include "server/ctl/table.h"

#include <string.h>
#include <sys/param.h>

#include "common/memory.h"
#include "common/text.h"

enum { COLUMNS_MAX = 16, HEX_SHOWN = 24 };

struct cell {
    char text[sizeof(struct error)];
};

static const cJSON *find(const cJSON *object, const char *field) {
    char key[64];
    int length = (int)strcspn(field, ".");
    snprintf(key, sizeof key, "%.*s", length, field);
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);
    return field[length] ? cJSON_GetObjectItemCaseSensitive(item, field + length + 1) : item;
}

static void format_text(struct cell *cell, const char *text, enum cell_format format) {
    size_t length = strlen(text), size = sizeof cell->text;
    if (format == CELL_TIME && length > 19)
        snprintf(cell->text, size, "%.19sZ", text);
    else if (format == CELL_HEX_HEAD && length > HEX_SHOWN)
        snprintf(cell->text, size, "%.*s...", HEX_SHOWN, text);
    else if (format == CELL_HEX_TAIL && length > HEX_SHOWN)
        snprintf(cell->text, size, "...%s", text + length - HEX_SHOWN);
    else
        COPY_TEXT(cell->text, text);
    text_defuse(cell->text);
}

static struct cell format_cell(const cJSON *row, const struct column *column) {
    struct cell cell = {"-"};
    const cJSON *item = find(row, column->field);
    if (cJSON_IsString(item))
        format_text(&cell, item->valuestring, column->format);
    else if (cJSON_IsBool(item))
        COPY_TEXT(cell.text, cJSON_IsTrue(item) ? "yes" : "no");
    else if (cJSON_IsNumber(item) && column->format == CELL_HASHRATE)
        COPY_TEXT(cell.text, hashrate_text(item->valuedouble).text);
    else if (cJSON_IsNumber(item) && column->format == CELL_PERCENT)
        snprintf(cell.text, sizeof cell.text, "%.1f%%", 100 * item->valuedouble);
    else if (cJSON_IsNumber(item))
        snprintf(cell.text, sizeof cell.text, "%.0f", item->valuedouble);
    else if (cJSON_IsNumber(find(item, "high")))
        snprintf(cell.text, sizeof cell.text, "%s to %s",
                 hashrate_text(cJSON_GetNumberValue(find(item, "low"))).text,
                 hashrate_text(cJSON_GetNumberValue(find(item, "high"))).text);
    return cell;
}

// With no row, prints the titles.
static void print_row(const cJSON *row, const struct column *columns, const int *widths) {
    for (int i = 0; columns[i].title; i++) {
        enum cell_format format = columns[i].format;
        bool right = format == CELL_NUMBER || format == CELL_HASHRATE || format == CELL_PERCENT;
        bool last = !columns[i + 1].title;
        struct cell cell = format_cell(row, &columns[i]);
        int left_width = last ? 0 : -widths[i];
        printf("%*s%s", right ? widths[i] : left_width, row ? cell.text : columns[i].title,
               last ? "\n" : "  ");
    }
}

void table_print(const cJSON *rows, const struct column *columns, const char *when_empty) {
    if (!rows || !rows->child) {
        puts(when_empty);
        return;
    }
    int widths[COLUMNS_MAX] = {0};
    const cJSON *row;
    for (int i = 0; columns[i].title; i++) {
        widths[i] = (int)strlen(columns[i].title);
        cJSON_ArrayForEach (row, rows) {
            int width = (int)strlen(format_cell(row, &columns[i]).text);
            widths[i] = MAX(widths[i], width);
        }
    }
    print_row(NULL, columns, widths);
    cJSON_ArrayForEach (row, rows)
        print_row(row, columns, widths);
}

void table_print_fields(const cJSON *object, const struct column *columns) {
    for (; columns->title; columns++)
        if (find(object, columns->field) && !cJSON_IsNull(find(object, columns->field)))
            printf("%-20s%s\n", columns->title, format_cell(object, columns).text);
}
