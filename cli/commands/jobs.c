// The commands for posted jobs.
#include <stdio.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "common/memory.h"
#include "proto/ecm/job_request.h"

bool list_jobs(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"JOB", "job", CELL_TEXT},
        {"STATE", "state", CELL_STATE},
        {"ALGO", "algo", CELL_TEXT},
        {"STOP", "stop", CELL_TEXT},
        {"PRIORITY", "priority", CELL_NUMBER},
        {"DIFFICULTY", "difficulty", CELL_NUMBER},
        {"SEARCHED", "searched", CELL_NUMBER},
        {"SOLUTIONS", "solution_count", CELL_NUMBER},
        {"POSTED", "created", CELL_TIME},
        {0},
    };
    const struct cli_options *options = invocation->options;
    return print_noted_list(options, "jobs", latest_rows(options), columns, factoring_print_notes,
                            error);
}

static bool print_job(const struct cli_options *options, const char *id, struct error *error) {
    static const struct column fields[] = {
        {"Job", "job", CELL_TEXT},
        {"State", "state", CELL_STATE},
        {"Algorithm", "algo", CELL_TEXT},
        {"Template", "template", CELL_TEXT},
        {"Difficulty", "difficulty", CELL_NUMBER},
        {"Stop", "stop", CELL_TEXT},
        {"Nonces", "count", CELL_NUMBER},
        {"Searched", "searched", CELL_NUMBER},
        {"Posted", "created", CELL_TIME},
        {"Ended", "ended", CELL_TIME},
        {0},
    };
    static const struct column columns[] = {
        {"NONCE", "nonce", CELL_TEXT}, {"HASH", "hash", CELL_HEX_HEAD}, {0}};
    struct path path = path_of("/v1/jobs/", id);
    cJSON *job = rest_list(options, &path, "solutions", 0, error);
    if (!job)
        return false;
    if (json_is_ecm_job(job)) {
        cJSON_Delete(job);
        return factoring_print(options, id, error);
    }
    if (options->json) {
        json_print_line(job);
    } else {
        table_print_fields(stdout, job, fields);
        table_print(cJSON_GetObjectItemCaseSensitive(job, "solutions"), columns, "No solutions.");
    }
    cJSON_Delete(job);
    return true;
}

cJSON *await_job(const struct cli_options *options, const char *id, bool show_progress,
                 struct error *error) {
    struct path path = path_of("/v1/jobs/", id);
    path_add(&path, "wait_seconds", show_progress ? "1" : "30");
    path_add(&path, "limit", "1");
    cJSON *before = NULL;
    for (unsigned polls = 0;; polls++) {
        cJSON *job = rest_get_retrying(options, path.text, error);
        bool running = job_is_in(job, JOB_RUNNING);
        if (show_progress && json_is_ecm_job(job))
            factoring_print_progress(job, before, polls);
        else if (show_progress && running)
            fprintf(stderr, "%s nonces searched, %.0f solutions\n", text_of(job, "searched"),
                    number_of(job, "solution_count"));
        cJSON_Delete(before);
        if (!running)
            return job;
        before = job;
    }
}

// A cancelled job's results are printed and saved too.
bool wait_and_print_job(const struct cli_options *options, const char *id, bool show_progress,
                        struct error *error) {
    cJSON *job = await_job(options, id, show_progress, error);
    if (!job)
        return false;
    bool done = job_is_in(job, JOB_DONE);
    cJSON_Delete(job);
    if (!print_job(options, id, error))
        return false;
    fflush(stdout);
    if (*options->save && !residues_save(options, id, error))
        return fail(error, "%s; `adit jobs residues %s` still has them", error->message, id);
    return done || fail(error, "the job was cancelled");
}

cJSON *describe_job(const struct cli_options *options, const struct algo *usual) {
    cJSON *job = cJSON_CreateObject();
    put_if_set(job, "algo", *options->algo ? options->algo : usual->name);
    put_if_set(job, "template", options->template_hex);
    // The API takes only digits, of any length, but people also type 1e9.
    uint64_t difficulty;
    bool small = whole_parse(options->difficulty, 1, UINT64_MAX, &difficulty, &(struct error){""});
    put_if_set(job, "difficulty", small ? decimal_text(difficulty).text : options->difficulty);
    put_if_set(job, "start", options->start);
    put_if_set(job, "stop", options->stop);
    if (options->count)
        json_put_whole(job, "count", options->count);
    cJSON_AddNumberToObject(job, "priority", options->priority);
    return job;
}

bool submit_job(const struct cli_options *options, cJSON *job, job_callback *then,
                struct error *error) {
    cJSON *posted = rest_call(options, "POST", "/v1/jobs", job, error);
    if (!posted)
        return false;
    bool succeeded = true;
    if (then)
        succeeded = then(options, text_of(posted, "job"), error);
    else if (options->json)
        json_print_line(posted);
    else
        puts(text_of(posted, "job"));
    cJSON_Delete(posted);
    return succeeded;
}

static bool wait_quietly(const struct cli_options *options, const char *id, struct error *error) {
    fprintf(stderr, "Posted %s\n", id);
    return wait_and_print_job(options, id, false, error);
}

bool post_job(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    return submit_job(options, describe_job(options, algo_at(0)),
                      options->wait ? wait_quietly : NULL, error);
}

bool show_job(const struct invocation *invocation, struct error *error) {
    return print_job(invocation->options, invocation->operand, error);
}

bool follow_job(const struct invocation *invocation, struct error *error) {
    return wait_and_print_job(invocation->options, invocation->operand, true, error);
}

bool wait_for_job(const struct invocation *invocation, struct error *error) {
    return wait_and_print_job(invocation->options, invocation->operand, false, error);
}

bool cancel_job(const struct invocation *invocation, struct error *error) {
    struct path path = path_of("/v1/jobs/", invocation->operand);
    cJSON *job = rest_call(invocation->options, "DELETE", path.text, NULL, error);
    if (!job)
        return false;
    cJSON_Delete(job);
    return show_job(invocation, error);
}
