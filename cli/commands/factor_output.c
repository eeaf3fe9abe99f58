// A factoring job's result as people read it: its terms, and each number's factors.
#include <math.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "proto/ecm/job_request.h"

static bool is_of(const cJSON *found, const cJSON *number) {
    return strcmp(text_of(found, "number"), text_of(number, "number")) == 0;
}

// The first of a number's gcds that is a multiple of the part, or NULL. They are listed together
// from `found` on, in order of sigma.
static const cJSON *finder_of(const cJSON *found, const cJSON *number, const char *part) {
    const cJSON *finder = NULL;
    mpz_t divisor, gcd;
    mpz_init_set_str(divisor, part, 10);
    mpz_init(gcd);
    for (; found && !finder && is_of(found, number); found = found->next)
        if (mpz_set_str(gcd, text_of(found, "factor"), 10) == 0 && mpz_divisible_p(gcd, divisor))
            finder = found;
    mpz_clears(divisor, gcd, NULL);
    return finder;
}

static const char *plural(double count) {
    return count == 1 ? "" : "s";
}

static void print_part(const char *role, const char *value, double power, const cJSON *prime,
                       const cJSON *finder) {
    printf("  %-9s%s", role, value);
    if (power > 1)
        printf("^%.0f", power);
    printf(" (%zu digit%s, %s", strlen(value), plural((double)strlen(value)),
           !cJSON_IsBool(prime)  ? "not tested yet"
           : cJSON_IsTrue(prime) ? "probable prime"
                                 : "composite");
    if (finder)
        printf(", stage %.0f, sigma 3:%.0f", number_of(finder, "stage"),
               number_of(finder, "sigma"));
    puts(")");
}

static void print_parts(const cJSON *number, const cJSON *found) {
    const cJSON *part;
    cJSON_ArrayForEach (part, json_find(number, "factors")) {
        const char *factor = text_of(part, "factor");
        print_part("factor", factor, number_of(part, "power"), json_find(part, "probable_prime"),
                   finder_of(found, number, factor));
    }
    const char *cofactor = text_of(number, "cofactor");
    print_part("cofactor", cofactor, 1, json_find(number, "cofactor_probable_prime"),
               finder_of(found, number, cofactor));
}

// The size of factor to which a number's composite parts were searched, or 0 if that is not known.
// With --stop first a number leaves the search at its factor, and the job's own figure may be that
// number's.
static double searched_digits(const cJSON *job, bool split) {
    if (split && strcmp(text_of(job, "stop"), ecm_job_stop_names[ECM_STOP_FIRST]) == 0)
        return 0;
    bool done = job_is_in(job, JOB_DONE);
    return fmax(number_of(job, done ? "search.digits" : "search.done_digits"), 0);
}

static void print_lack_of_factors(const cJSON *job, const cJSON *number) {
    double whole = number_of(number, "found_whole"), digits = searched_digits(job, false);
    bool searches = cJSON_IsObject(json_find(job, "search"));
    if (digits > 0)
        printf("  no factor in a search to %.0f digits\n", digits);
    else if (searches || number_of(number, "curves_done") == 0)
        puts("  no factor");
    else if (whole > 0)
        printf("  no factor, as %.0f of them found all its primes at once: try a smaller --b1\n",
               whole);
    else
        puts(number_of(job, "b2") > 0 ? "  no factor in either stage" : "  no factor in stage 1");
}

static void print_number(const cJSON *job, const cJSON *number, const cJSON *found) {
    bool split = cJSON_GetArraySize(json_find(number, "factors")) > 0;
    bool factored = cJSON_IsTrue(json_find(number, "factored"));
    size_t digits = strlen(text_of(number, "value"));
    double curves = number_of(number, "curves_done");
    printf("\n%s (%zu digit%s)", text_of(number, "number"), digits, plural((double)digits));
    if (curves > 0 || !factored)
        printf(", after %.0f curve%s", curves, plural(curves));
    puts(":");
    if (split)
        print_parts(number, found);
    else if (factored)
        puts("  probable prime");
    else
        print_lack_of_factors(job, number);
    if (split && !factored && searched_digits(job, true) > 0)
        printf("  no other factor in a search to %.0f digits\n", searched_digits(job, true));
}

// A search's bounds and curves are only those of its latest size of factor, so they are left out.
static void print_terms(const cJSON *job) {
    static const struct column head[] = {
        {"Job", "job", CELL_TEXT},
        {"State", "state", CELL_STATE},
        {"Algorithm", "algo", CELL_TEXT},
        {0},
    };
    static const struct column limit[] = {{"Digits at most", "search.digits", CELL_NUMBER}, {0}};
    static const struct column bounds[] = {
        {"B1", "b1", CELL_NUMBER},
        {"B2", "b2", CELL_NUMBER},
        {"Curves a number", "curves", CELL_NUMBER},
        {0},
    };
    static const struct column tail[] = {
        {"First sigma", "first_sigma", CELL_NUMBER},
        {"Stop", "stop", CELL_TEXT},
        {"Posted", "created", CELL_TIME},
        {"Ended", "ended", CELL_TIME},
        {0},
    };
    table_print_fields(stdout, job, head);
    table_print_fields(stdout, job, cJSON_IsObject(json_find(job, "search")) ? limit : bounds);
    table_print_fields(stdout, job, tail);
}

static void print_progress(const cJSON *job) {
    printf("%-20s%s\n", "Progress", factoring_progress_text(job).text);
    const cJSON *decline;
    cJSON_ArrayForEach (decline, json_find(job, "declined")) {
        printf("%-20s", "Declined by");
        factoring_print_decline(stdout, decline);
    }
}

static void print_job(const cJSON *job) {
    print_terms(job);
    if (job_is_in(job, JOB_RUNNING))
        print_progress(job);
    const cJSON *item;
    cJSON_ArrayForEach (item, json_find(job, "wrong_workers"))
        printf("%-20s%s\n", "Wrong results from", text_of(item, "worker"));
    // The gcds are in the order of the numbers.
    const cJSON *from = cJSON_GetArrayItem(json_find(job, "factors"), 0);
    cJSON_ArrayForEach (item, json_find(job, "numbers")) {
        const cJSON *found = cJSON_GetArrayItem(json_find(item, "factors"), 0) ? from : NULL;
        while (found && !is_of(found, item))
            found = found->next;
        from = found ? found : from;
        print_number(job, item, found);
    }
}

bool factoring_print(const struct cli_options *options, const char *id, struct error *error) {
    struct path path = path_of("/v1/jobs/", id);
    cJSON *job = rest_list(options, &path, "factors", 0, error);
    if (!job)
        return false;
    if (options->json)
        json_print_line(job);
    else
        print_job(job);
    cJSON_Delete(job);
    return true;
}
