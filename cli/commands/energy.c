// The table of energy, cost and expected profit, which `adit workers` and `adit report` print.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "common/log.h"
#include "common/memory.h"
#include "proto/csv.h"

static const struct {
    const char *name, *words;
} gaps[] = {
    {"meter", "A worker gave no power reading, for some or all of the time."},
    {"electricity_price",
     "No price of electricity applies: `adit prices electricity PRICE [--from DATE]`."},
    {"coin_price", "No price of the coin applies: `adit prices coin PRICE [--from DATE]`."},
    {"reward", "No block has shown the reward yet: `adit prices reward COINS [--from DATE]`."},
    {"difficulty", "The chain's difficulty is not known: no job was mined, or none is still kept."},
    {"mined_elsewhere",
     "The pool mined for a public pool or another chain, which it cannot value."},
    {"posted_jobs", "Posted jobs took some of the hashes, and earn no coins."},
};

static cJSON *fetch(const struct cli_options *options, const char *route, struct error *error) {
    struct cli_options unchained = *options;
    *unchained.chain = '\0'; // A card draws the same power for any chain.
    struct path path = filtered_path(&unchained, route);
    path_add(&path, "by", options->by);
    return rest_list(options, &path, "energy", 0, error);
}

cJSON *energy_fetch_if_priced(const struct cli_options *options, const char *route) {
    struct error error;
    cJSON *prices = rest_call(options, "GET", "/v1/prices?limit=1", NULL, &error);
    bool unpriced = prices && cJSON_GetArraySize(json_find(prices, "prices")) == 0;
    cJSON *energy = prices && !unpriced ? fetch(options, route, &error) : NULL;
    if (!energy && !unpriced)
        log_warning("cost and profit are left out: %s", error.message);
    cJSON_Delete(prices);
    return energy;
}

static bool has_word(const cJSON *words, const char *wanted) {
    const cJSON *word;
    cJSON_ArrayForEach (word, words)
        if (cJSON_IsString(word) && strcmp(word->valuestring, wanted) == 0)
            return true;
    return false;
}

// Two decimals, or as many more as three digits need, so that a small figure does not read as 0.
static struct short_text figure_text(double value) {
    struct short_text text;
    int decimals = value == 0 ? 2 : (int)fmin(fmax(2 - floor(log10(fabs(value))), 2), 18);
    snprintf(text.text, sizeof text.text, "%.*f", decimals, value);
    return text;
}

// Rewrites the figures as text, with a star before each that is partial.
static void show_figures(cJSON *row, const struct column *columns) {
    for (; columns->title; columns++) {
        const cJSON *figure = json_find(row, columns->field);
        if (columns->format != CELL_NUMBER || !cJSON_IsNumber(figure))
            continue;
        const char *name = strcmp(columns->field, "coins_per_day") == 0 ? "coins" : columns->field;
        char text[sizeof(struct short_text) + 1];
        snprintf(text, sizeof text, "%s%s", has_word(json_find(row, "partial"), name) ? "*" : "",
                 figure_text(figure->valuedouble).text);
        cJSON_ReplaceItemInObjectCaseSensitive(row, columns->field, cJSON_CreateString(text));
    }
}

// Indents an account's hosts and their workers, or names the account where no row above does.
static void name_row(cJSON *row, bool nested) {
    const char *host = text_of(row, "host"), *worker = text_of(row, "worker");
    const char *account = text_of(row, "account"), *own = *worker ? worker : *host ? host : account;
    char name[WORKER_NAME_MAX + ACCOUNT_NAME_MAX + 8];
    if (nested || !*host)
        snprintf(name, sizeof name, "%*s%s", *worker ? 4 : *host ? 2 : 0, "", own);
    else
        snprintf(name, sizeof name, "%s (%s)", own, account);
    cJSON_AddStringToObject(row, "name", name);
}

static void print_table(cJSON *reply, bool per_day) {
    const cJSON *basis = json_find(reply, "basis");
    char titles[5][32];
    const char *currency = text_of(basis, "currency"), *space = *currency ? " " : "";
    snprintf(titles[0], sizeof *titles, "COST%s%s", space, currency);
    snprintf(titles[1], sizeof *titles, "%s A DAY", text_of(basis, "symbol"));
    snprintf(titles[2], sizeof *titles, "REVENUE%s%s", space, currency);
    snprintf(titles[3], sizeof *titles, "PROFIT%s%s", space, currency);
    snprintf(titles[4], sizeof *titles, "%s IN ALL", text_of(basis, "symbol"));
    const struct column columns[] = {
        {per_day ? "EXPECTED IN A DAY" : "EXPECTED IN THE PERIOD", "name", CELL_TEXT},
        {"KWH", "kwh", CELL_NUMBER},
        {titles[0], "cost", CELL_NUMBER},
        {titles[2], "revenue", CELL_NUMBER},
        {titles[3], "profit", CELL_NUMBER},
        {titles[1], "coins_per_day", CELL_NUMBER},
        {per_day ? NULL : titles[4], "coins", CELL_NUMBER},
        {0},
    };
    cJSON *rows = cJSON_Duplicate(json_find(reply, "energy"), true), *row;
    bool nested = strcmp(text_of(rows->child, "by"), "account") == 0;
    cJSON_ArrayForEach (row, rows)
        name_row(row, nested);
    cJSON *total = cJSON_Duplicate(json_find(reply, "total"), true);
    cJSON_AddStringToObject(total, "name", "(total)");
    cJSON_AddItemToArray(rows, total);
    cJSON_ArrayForEach (row, rows)
        show_figures(row, columns);
    table_print(rows, columns, "");
    cJSON_Delete(rows);
}

static void print_inefficient(const cJSON *row, const char *level) {
    double count = number_of(row, "inefficient");
    if (count > 0 && strcmp(level, "worker") == 0)
        printf("%s " INEFFICIENT_WORDS ".\n", text_of(row, level));
    else if (count > 0)
        printf("In %s, %.0f of the cards draw far more for each hash than others of their model.\n",
               text_of(row, level), count);
}

void energy_print(cJSON *reply) {
    const cJSON *rows = json_find(reply, "energy"), *total = json_find(reply, "total"), *row;
    const cJSON *basis = json_find(reply, "basis");
    const cJSON *last = cJSON_GetArrayItem(rows, cJSON_GetArraySize(rows) - 1);
    if (!last) {
        puts("No worker worked in that time, so there is no cost or profit.");
        return;
    }
    print_table(reply, json_find(reply, "window_seconds"));
    cJSON_ArrayForEach (row, rows)
        if (strcmp(text_of(row, "by"), text_of(last, "by")) == 0)
            print_inefficient(row, text_of(last, "by"));
    printf("Energy is the GPUs' alone, without the rest of each host or any rent. Coins are an "
           "average, after a fee of %g%%.\n",
           100 * number_of(basis, "fee"));
    if (strcmp(text_of(basis, "chain"), "devnet") == 0)
        puts("The devnet's coins are worthless.");
    else if (cJSON_IsNumber(json_find(basis, "coin_price")))
        printf("The last price used for one %s is %.15g.\n", text_of(basis, "symbol"),
               json_find(basis, "coin_price")->valuedouble);
    if (cJSON_GetArraySize(json_find(total, "unknown")) > 0)
        puts("A figure with - is not known, and one with * leaves out what is not known:");
    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (has_word(json_find(total, "unknown"), gaps[i].name))
            printf("  %s\n", gaps[i].words);
}

bool energy_print_alone(const struct cli_options *options, const char *route, struct error *error) {
    if (options->csv && options->json)
        return fail(error, "give --csv or --json, and not both");
    cJSON *reply = fetch(options, route, error);
    if (!reply)
        return false;
    if (options->csv) {
        char *text = csv_print(reply, "energy");
        fputs(text, stdout);
        free(text);
    } else if (options->json) {
        json_print_line(reply);
    } else {
        energy_print(reply);
    }
    cJSON_Delete(reply);
    return true;
}
