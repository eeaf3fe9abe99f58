#include "proto/ecm/number_spelling.h"

#include <ctype.h>
#include <string.h>

#include "common/memory.h"

#define DIGITS "0123456789"

enum { GROUP_MAX = 10, LIST_INDEX_DIGITS_MAX = 4 };

static const struct blank {
    const char *text;
    enum spelling_gap gap;
} blanks[] = {
    {" ", GAP_SPACE},      {"\r", GAP_SPACE},     {"\n", GAP_SPACE},     {"\f", GAP_SPACE},
    {"\v", GAP_SPACE},     {"'", GAP_SPACE},      {"\t", GAP_COLUMN},    {"\"", GAP_COLUMN},
    {"\u00a0", GAP_SPACE}, {"\u2007", GAP_SPACE}, {"\u2009", GAP_SPACE}, {"\u202f", GAP_SPACE},
};

static const struct blank *find_blank(const char *text) {
    for (size_t i = 0; i < COUNT_OF(blanks); i++)
        if (strncmp(text, blanks[i].text, strlen(blanks[i].text)) == 0)
            return &blanks[i];
    return NULL;
}

size_t spelling_continuation(const char *text) {
    if (*text != '\\')
        return 0;
    size_t length = 1 + strspn(text + 1, " \t");
    if (strncmp(text + length, "\r\n", 2) == 0)
        return length + 2;
    return text[length] == '\r' || text[length] == '\n' ? length + 1 : 0;
}

bool spelling_fail_at(const struct spelling *spelling, const char *place, struct error *error) {
    if (!*place)
        return fail(error, "%s at its end", error->message);
    return fail(error, "%s at character %u", error->message,
                spelling->places[place - spelling->text]);
}

static bool is_grouped_by_dots(const char *text) {
    size_t first = strspn(text, DIGITS);
    if (first == 0 || first > 3 || !text[first])
        return false;
    for (text += first; *text == '.' && strspn(text + 1, DIGITS) == 3;)
        text += 4;
    return !*text;
}

// What a dot may be, other than a product. NULL if nothing.
static const char *other_meaning(const struct spelling *spelling, const char *dot) {
    size_t index = strspn(spelling->text, DIGITS);
    bool is_first = index > 0 && dot == spelling->text + index;
    if (is_first && is_grouped_by_dots(spelling->text))
        return "separate thousands";
    if (is_first && index <= LIST_INDEX_DIGITS_MAX && !spelling_gap_before(spelling, dot) &&
        spelling_gap_before(spelling, dot + 1))
        return "number a list";
    size_t fraction = strspn(dot + 1, DIGITS);
    if ((dot[1] == '0' && tolower((unsigned char)dot[2]) != 'x') ||
        (fraction > 0 && tolower((unsigned char)dot[1 + fraction]) == 'e'))
        return "be a decimal point";
    return NULL;
}

static bool check_dots(const struct spelling *spelling, struct error *error) {
    for (const char *dot = strchr(spelling->text, '.'); dot; dot = strchr(dot + 1, '.')) {
        const char *meaning = other_meaning(spelling, dot);
        if (!meaning)
            continue;
        error_set(error, "is ambiguous");
        spelling_fail_at(spelling, dot, error);
        return fail(error, "%s: the dot may multiply, or %s. Write * or only the number's digits",
                    error->message, meaning);
    }
    return true;
}

bool spelling_read(struct spelling *spelling, const char *typed, struct error *error) {
    *spelling = (struct spelling){0};
    size_t length = 0;
    for (uint32_t place = 1; *typed && strncmp(typed, "//", 2) != 0; place++) {
        size_t skipped = spelling_continuation(typed);
        const struct blank *blank = find_blank(typed);
        if (skipped > 0) { // The next line joins whatever its length, and its indent is no gap.
            skipped += strspn(typed + skipped, " \t");
            typed += skipped;
            place += (uint32_t)skipped - 1;
            spelling->gaps[length] = GAP_NONE;
        } else if (blank) {
            typed += strlen(blank->text);
            if (spelling->gaps[length] < blank->gap)
                spelling->gaps[length] = (uint8_t)blank->gap;
        } else if (length < NUMBER_TEXT_MAX) {
            spelling->places[length] = place;
            spelling->text[length++] = *typed++;
        } else {
            return fail(error, "is too large: it has over %d characters", NUMBER_TEXT_MAX);
        }
    }
    return check_dots(spelling, error);
}

// The lengths of the groups that gaps cut a number's digits into.
struct groups {
    size_t count, first, last;
    size_t inner; // Of each of the others: 0 if there are none, and SIZE_MAX if they differ.
    enum spelling_gap widest;
};

static struct groups measure_groups(const uint8_t *gaps, size_t digits) {
    struct groups groups = {.count = 1, .last = 1};
    for (size_t i = 1; i < digits; i++, groups.last++) {
        if (gaps[i] == GAP_NONE)
            continue;
        if (groups.count++ == 1)
            groups.first = groups.last;
        else
            groups.inner = !groups.inner || groups.inner == groups.last ? groups.last : SIZE_MAX;
        groups.last = 0;
        if (groups.widest < gaps[i])
            groups.widest = gaps[i];
    }
    return groups;
}

// Whether the groups have one size, counted from the `full` end, with the rest at the other.
static bool are_even(const struct groups *groups, size_t full, size_t rest) {
    return rest <= full && full <= GROUP_MAX && (!groups->inner || groups->inner == full);
}

static bool are_one_number(const struct groups *groups) {
    size_t first = groups->first, last = groups->last;
    bool from_left = are_even(groups, first, last), from_right = are_even(groups, last, first);
    if (from_left && first == 1)
        return groups->count >= 3;
    if (groups->widest == GAP_COLUMN)
        return false;
    if (groups->count >= 4)
        return from_left || from_right;
    return (from_right && last == 3) || (from_left && (first == 5 || first == 10));
}

const char *spelling_find_column(const struct spelling *spelling, const char *digits,
                                 size_t count) {
    struct groups groups = measure_groups(&spelling->gaps[digits - spelling->text], count);
    bool is_listed_power = groups.count == 2 && digits[count] == '^'; // As in 7 101^53-1.
    bool whole = groups.count == 1 || (are_one_number(&groups) && !is_listed_power);
    return whole ? NULL : digits + groups.first;
}
