#include "proto/csv.h"

#include <math.h>
#include <string.h>

#include "common/memory.h"

#define RATES                                                                                      \
    "hashrate", "hashrate_interval.low", "hashrate_interval.high", "reported_hashrate",            \
        "duty_cycle", "idle.waiting", "idle.server_away", "idle.paused", "idle.stale",             \
        "idle.too_hot", "idle.restarting", "silent", "mean_celsius", "mean_watts",                 \
        "hashes_per_joule"

// Each list's name, and then its columns. Some readers go by position, so new ones go last.
static const char *const *const lists[] = {
    (const char *const[]){"accounts", "account", "chain", "address", "closed", NULL},
    (const char *const[]){"alerts", "alert", "kind", "subject", "state", "message", "began",
                          "ended", "account", "workers", "gone", NULL},
    (const char *const[]){"balances", "account", "chain", "worthless", "address", "due", "paid",
                          "reserved", "kept", NULL},
    (const char *const[]){"batches", "batch", "time", "chain", "state", "accounts", "amount",
                          "reference", "stamp", NULL},
    (const char *const[]){"blocks",     "time",    "block",      "upstream",      "chain",
                          "worthless",  "algo",    "height",     "state",         "worker",
                          "difficulty", "effort",  "reward",     "reward_source", "held",
                          "job",        "hash",    "chain_hash", "template",      "nonce",
                          "reason",     "account", NULL},
    (const char *const[]){"energy", "by", "account", "host", "worker", "workers", "kwh", "cost",
                          "coins", "coins_per_day", "revenue", "profit", "inefficient", "partial",
                          "unknown", NULL},
    (const char *const[]){"entries", "entry", "time", "account", "chain", "kind", "amount", "block",
                          "payment", "reason", "recorded", NULL},
    (const char *const[]){"factors", "number", "factor", "sigma", "stage", NULL},
    (const char *const[]){"jobs", "job", "state", "algo", "template", "difficulty", "start",
                          "count", "priority", "stop", "searched", "solution_count", "created",
                          "ended", "next_digits", "decline_count", NULL},
    (const char *const[]){"payments", "time", "account", "chain", "address", "amount", "reference",
                          "payment", "state", "batch", "reason", NULL},
    (const char *const[]){"payouts",   "time",   "chain",  "worthless",     "block",
                          "height",    "scheme", "reward", "reward_source", "account",
                          "address",   "work",   "amount", "state",         "paid",
                          "reference", "root",   "leaves", "partial",       NULL},
    (const char *const[]){"points", "time", "shares", RATES, "idle.tuning", NULL},
    (const char *const[]){"prices", "price", "from", "kind", "chain", "account", "host", "value",
                          "currency", NULL},
    (const char *const[]){"report", "account", "chain", "worthless", "opening", "earned", "fees",
                          "adjusted", "paid", "costs", "owed", "kept", NULL},
    (const char *const[]){"shares", "time", "worker", "account", "job", "upstream", "algo",
                          "difficulty", "nonce", "share", NULL},
    (const char *const[]){"solutions", "nonce", "hash", NULL},
    (const char *const[]){"tokens", "id", "account", "role", "created", "revoked", "ephemeral",
                          NULL},
    (const char *const[]){"upstreams", "name", "kind", "worthless", "network", "state", "since",
                          "cause", "warning", "mined", "job", "height", "difficulty",
                          "job_age_seconds", "forwarded.sent", "forwarded.accepted",
                          "forwarded.stale", "forwarded.rejected", NULL},
    (const char *const[]){"workers",
                          "name",
                          "host",
                          "account",
                          "device",
                          "online",
                          "control",
                          "fault",
                          RATES,
                          "current_hashrate",
                          "underperforming",
                          "celsius",
                          "watts",
                          "throttles",
                          "shares.accepted",
                          "shares.duplicate",
                          "shares.stale",
                          "shares.low_difficulty",
                          "shares.out_of_range",
                          "shares.unknown_lease",
                          "first_seen",
                          "last_seen",
                          "factoring",
                          "idle.tuning",
                          "ephemeral",
                          "gone",
                          "pci_address",
                          "uuid",
                          "memory_celsius",
                          "fan_percent",
                          "core_mhz",
                          "memory_mhz",
                          "inefficient",
                          "electricity_price",
                          "per_day.kwh",
                          "per_day.cost",
                          "per_day.coins",
                          "per_day.revenue",
                          "per_day.profit",
                          "per_day.partial",
                          "per_day.unknown",
                          NULL},
};

static const char *const *columns_of(const char *list) {
    size_t i = 0;
    while (strcmp(lists[i][0], list) != 0)
        require(++i < COUNT_OF(lists), "a list has no columns");
    return lists[i] + 1;
}

// A spreadsheet evaluates a cell that begins with one of these characters, even in quotes, unless
// an apostrophe comes first. Some spreadsheets also begin a new cell after each semicolon.
static bool begins_formula(const char *text) {
    text += strspn(text, " \"");
    return *text && strchr("=+-@\t\r", *text);
}

static void print_text(FILE *out, const char *text) {
    const char *quote = strpbrk(text, "\",;\t\r\n") ? "\"" : "";
    fputs(quote, out);
    for (const char *next = text; *next; next++) {
        if ((next == text || next[-1] == ';') && begins_formula(next))
            fputc('\'', out);
        if (*next == '"')
            fputc('"', out);
        fputc(*next, out);
    }
    fputs(quote, out);
}

static void print_words(FILE *out, const cJSON *words) {
    char text[256] = "";
    const cJSON *word;
    cJSON_ArrayForEach (word, words) {
        size_t used = strlen(text);
        if (cJSON_IsString(word))
            snprintf(text + used, sizeof text - used, "%s%s", used ? " " : "", word->valuestring);
    }
    print_text(out, text);
}

// An amount keeps its minus, so that a spreadsheet can add it up.
static bool is_signed_amount(const cJSON *cell) {
    static const char *const names[] = {"amount",   "due",  "opening", "earned", "fees",
                                        "adjusted", "owed", "kept",    NULL};
    const char *text = cell->valuestring;
    return *text == '-' && !text[1 + strspn(text + 1, "0123456789.")] &&
           choice_parse(cell->string, names, &(unsigned){0}, &(struct error){""});
}

static void print_cell(FILE *out, const cJSON *cell) {
    if (cJSON_IsString(cell) && is_signed_amount(cell))
        fputs(cell->valuestring, out);
    else if (cJSON_IsString(cell))
        print_text(out, cell->valuestring);
    else if (cJSON_IsBool(cell))
        fputs(cJSON_IsTrue(cell) ? "true" : "false", out);
    else if (cJSON_IsNumber(cell) && isfinite(cell->valuedouble))
        fprintf(out, "%.16g", cell->valuedouble);
    else if (cJSON_IsArray(cell))
        print_words(out, cell);
}

// With no row, prints the names.
static void print_line(FILE *out, const cJSON *row, const char *const *fields) {
    for (; *fields; fields++) {
        if (row)
            print_cell(out, json_find(row, *fields));
        else
            fputs(*fields, out);
        fputs(fields[1] ? "," : "\r\n", out);
    }
}

char *csv_print_fields(const cJSON *rows, const char *const *fields) {
    struct text_buffer buffer;
    FILE *out = text_buffer_open(&buffer);
    print_line(out, NULL, fields);
    const cJSON *row;
    cJSON_ArrayForEach (row, rows)
        print_line(out, row, fields);
    return text_buffer_close(&buffer);
}

char *csv_print(const cJSON *reply, const char *list) {
    return csv_print_fields(json_find(reply, list), columns_of(list));
}
