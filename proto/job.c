#include "proto/job.h"

#include <math.h>

const char *const job_stop_names[] = {"first", "lowest", "all", NULL};
const char *const job_state_names[] = {"running", "done", "cancelled", "replaced", NULL};

int json_priority(struct json_reader *reader) {
    if (!json_has(reader, "priority"))
        return 0;
    double priority = json_real(reader, "priority", -JOB_PRIORITY_MAX, JOB_PRIORITY_MAX);
    if (priority != floor(priority))
        json_refuse(reader, "priority", "must be a whole number");
    return (int)priority;
}

static void refuse_if_given(struct json_reader *reader, const char *key, const char *cause) {
    if (json_has(reader, key))
        json_refuse(reader, key, cause);
}

// Returns the seed's size, or 0 on failure.
static size_t read_seed(struct json_reader *reader, const struct rule *rule, uint8_t *seed) {
    size_t size = rule->seed_min;
    if (rule->seed_max > size) {
        size = strlen(json_string(reader, "seed")) / 2;
        if (size < rule->seed_min || size > rule->seed_max || size % 8) {
            struct error cause;
            error_set(&cause, "of %s must be the hex of %zu to %zu words of 8 bytes", rule->name,
                      rule->seed_min / 8, rule->seed_max / 8);
            json_refuse(reader, "seed", cause.message);
            return 0;
        }
    }
    json_hex(reader, "seed", seed, size);
    return reader->failed ? 0 : size;
}

static void read_rule(struct json_reader *reader, struct job *job, unsigned bits) {
    const struct algo *algo = job->algo;
    const char *names[RULES_MAX + 1] = {0};
    for (size_t i = 0; algo->rules[i].name; i++)
        names[i] = algo->rules[i].name;
    const struct rule *rule = &algo->rules[json_choice(reader, "rule", names)];
    refuse_if_given(reader, "template", "does not go with a rule, which makes it from the seed");
    uint8_t seed[SEED_MAX];
    size_t size = read_seed(reader, rule, seed);
    if (size)
        rule->make(seed, size, bits, job->template_bytes);
    job->range.start[algo->nonce_size - 1] = rule->first_nonce;
}

// Reads the template, or a rule and its seed, and then the difficulty or the bits.
static void read_puzzle(struct json_reader *reader, struct job *job) {
    static const char *const for_grinding[] = {"rule", "seed", "bits", NULL};
    const struct algo *algo = job->algo;
    for (const char *const *key = for_grinding; *key && !algo->rules; key++)
        refuse_if_given(reader, *key, "is only for grinding");
    bool by_rule = algo->rules && (json_has(reader, "rule") || json_has(reader, "seed"));
    unsigned bits = 0;
    if (by_rule || json_has(reader, "bits")) {
        refuse_if_given(reader, "difficulty",
                        by_rule ? "does not go with a rule: give bits" : "does not go with bits");
        bits = (unsigned)json_whole(reader, "bits", 1, 8 * algo->hash_size);
    }
    if (by_rule)
        read_rule(reader, job, bits);
    else
        json_template(reader, algo, job->template_bytes);
    job_clear_nonce(job);
    job->difficulty = bits ? difficulty_of_bits(algo, bits) : json_difficulty(reader, algo);
}

bool job_decode(const cJSON *json, struct job *job, struct error *error) {
    // A misspelt field could waste hours of a farm's time, so unknown fields are refused.
    static const char *const keys[] = {"algo",  "template", "difficulty", "start",
                                       "count", "priority", "stop",       "rule",
                                       "seed",  "bits",     NULL};
    struct json_reader reader = {json, error, false};
    json_allow_keys(&reader, keys);
    *job = (struct job){.algo = json_algo(&reader), .range.stride = 1};
    if (!job->algo)
        return false;
    read_puzzle(&reader, job);
    if (json_has(&reader, "start"))
        json_hex(&reader, "start", job->range.start, job->algo->nonce_size);
    job->range.count = json_has(&reader, "count") ? json_whole(&reader, "count", 1, RANGE_MAX)
                                                  : range_room(&job->range, job->algo);
    job->priority = json_priority(&reader);
    if (json_has(&reader, "stop"))
        job->stop = json_choice(&reader, "stop", job_stop_names);
    if (reader.failed || !range_check(&job->range, job->algo, error))
        return false;
    if (job->stop == STOP_ALL && job->range.count / job->difficulty.capped > JOB_SOLUTIONS_MAX)
        return fail(error, "with stop \"all\", count may be at most %d times the difficulty",
                    JOB_SOLUTIONS_MAX);
    return true;
}
