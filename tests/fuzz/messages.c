// Every JSON message, and the values that come as text: signed leases, times, amounts and
// addresses.
#include "common/clock.h"
#include "proto/claims.h"
#include "proto/control.h"
#include "proto/ecm/results.h"
#include "proto/ledger.h"
#include "proto/report.h"
#include "server/pool/signed_lease.h"
#include "server/upstream/quantus/chain.h"
#include "tests/fuzz/fuzz.h"

static const uint8_t secret[POOL_KEY_SIZE] = "the fuzzer's";

// Decodes a message and encodes it again. NULL if it is refused.
typedef cJSON *recoder(const cJSON *json, struct error *error);

static cJSON *recode_work_request(const cJSON *json, struct error *error) {
    struct work_request request;
    return work_request_decode(json, &request, error) ? work_request_encode(&request) : NULL;
}

// The terms go through a signed lease on the way.
static cJSON *recode_lease(const cJSON *json, struct error *error) {
    struct lease lease;
    if (!lease_decode(json, &lease, error))
        return NULL;
    struct signed_lease signed_lease = {.job = job_id_parse(lease.job), .terms = lease.terms};
    struct signed_lease opened;
    memcpy(signed_lease.worker, lease.id, sizeof signed_lease.worker - 1);
    char id[LEASE_ID_MAX];
    signed_lease_seal(&signed_lease, secret, id);
    assert(signed_lease_open(id, secret, &opened));
    assert(opened.job == signed_lease.job && strcmp(opened.worker, signed_lease.worker) == 0);

    cJSON *direct = lease_encode(&lease);
    lease.terms = opened.terms;
    cJSON *sealed = lease_encode(&lease);
    assert(cJSON_Compare(direct, sealed, true));
    cJSON_Delete(sealed);

    char *forged = &id[signed_lease.terms.range.count % strlen(id)];
    *forged = (char)(*forged ^ 1 << signed_lease.terms.range.stride % 7);
    assert(!signed_lease_open(id, secret, &opened));
    return direct;
}

static cJSON *recode_claims(const cJSON *json, struct error *error) {
    struct claims claims;
    return claims_decode(json, &claims, error) ? claims_encode(&claims) : NULL;
}

static cJSON *recode_results(const cJSON *json, struct error *error) {
    enum claim_status statuses[CLAIMS_MAX];
    size_t count = (size_t)cJSON_GetArraySize(cJSON_GetObjectItemCaseSensitive(json, "results"));
    return claim_results_decode(json, statuses, count, error)
               ? claim_results_encode(statuses, count)
               : NULL;
}

static cJSON *recode_report(const cJSON *json, struct error *error) {
    struct report report;
    return report_decode(json, &report, error) ? report_encode(&report) : NULL;
}

static cJSON *recode_batch_request(const cJSON *json, struct error *error) {
    struct batch_request request;
    return batch_request_decode(json, &request, error) ? batch_request_encode(&request) : NULL;
}

static cJSON *recode_curve_batch(const cJSON *json, struct error *error) {
    struct curve_batch batch;
    if (!curve_batch_decode(json, &batch, error))
        return NULL;
    cJSON *encoded = curve_batch_encode(&batch);
    curve_batch_destroy(&batch);
    return encoded;
}

static cJSON *recode_batch_progress(const cJSON *json, struct error *error) {
    struct batch_progress progress;
    return batch_progress_decode(json, &progress, error) ? batch_progress_encode(&progress) : NULL;
}

static cJSON *recode_batch_results(const cJSON *json, struct error *error) {
    struct batch_results results;
    if (!batch_results_decode(json, &results, error))
        return NULL;
    cJSON *encoded = batch_results_encode(&results);
    batch_results_destroy(&results);
    return encoded;
}

// What is taken can be written, and is then read as the same. What is refused has a cause.
static void check_round_trip(recoder *recode, const cJSON *json) {
    struct error error = {""};
    cJSON *first = recode(json, &error);
    assert(first || *error.message);
    if (!first)
        return;
    char *text = json_print(first);
    cJSON *parsed = json_parse(text, strlen(text), &error);
    cJSON *second = parsed ? recode(parsed, &error) : NULL;
    assert(second && cJSON_Compare(first, second, true));
    cJSON_Delete(second);
    cJSON_Delete(parsed);
    cJSON_Delete(first);
    free(text);
}

static void check_raw_fields(const char *text, const cJSON *json) {
    const cJSON *field;
    cJSON_ArrayForEach (field, json) {
        size_t size;
        const char *raw = json_find_raw(text, field->string, &size);
        assert(raw);
        cJSON *value = cJSON_ParseWithLength(raw, size);
        assert(value);
        char *found = json_print(value), *wanted = json_print(field);
        assert(strcmp(found, wanted) == 0);
        free(found);
        free(wanted);
        cJSON_Delete(value);
    }
    size_t size;
    assert(!json_find_raw(text, "id", &size) == !cJSON_GetObjectItemCaseSensitive(json, "id"));
}

static void check_operator_messages(const cJSON *json) {
    struct error error;
    struct job job;
    uint8_t last[NONCE_MAX];
    if (job_decode(json, &job, &error)) {
        assert(job.difficulty.capped >= 1 && abs(job.priority) <= JOB_PRIORITY_MAX);
        assert(range_nonce(&job.range, job.algo->nonce_size, job.range.count - 1, last));
    }
    struct account_request request;
    if (account_request_decode(json, &request, &error))
        assert(account_name_check(request.account, &error));
    if (token_request_decode(json, &request, &error))
        assert(account_name_check(request.account, &error) && request.role < ROLE_NONE);
    struct control_request control;
    if (control_decode(json, ACTION_CONTROL, &control, &error))
        assert(control.control < CONTROL_STOPPED &&
               memchr(control.selector.name, '\0', sizeof control.selector.name));
    if (control_decode(json, ACTION_RENAME, &control, &error))
        assert(worker_name_check(control.new_name, &error));
    static const struct ledger_keys keys = {
        {"amount"}, {"account", "reference", "time", "lines", "stamp"}, .takes_minus = true};
    static struct ledger_request change;
    if (ledger_request_decode(json, &keys, &change, &error))
        assert(change.amount > 0 && change.time.microseconds >= 0 &&
               change.file.count <= BATCH_LINES_MAX);
}

static void check_node_answer(const cJSON *json) {
    const cJSON *result = cJSON_GetObjectItemCaseSensitive(json, "result");
    struct chain_header header;
    if (chain_header_decode(result, &header))
        assert(header.height <= UINT32_MAX);
    assert(chain_time_decode(result).microseconds >= 0);
}

// What is read from a batch file is written as one that reads the same.
static void check_batch_file(const char *text) {
    static struct batch_file file, again;
    struct error error;
    char *copy = strdup(text);
    const struct coin *coin = batch_file_parse(copy, coins, &file, &error);
    free(copy);
    if (!coin || coin->format != WALLET_QUANTUS)
        return;
    for (size_t i = 0; i < file.count; i++)
        if (!account_name_check(file.lines[i].account, &error) ||
            !account_name_check(file.lines[i].address, &error) ||
            !account_name_check(file.stamp.text, &error))
            return;
    char *printed = batch_file_print(&file, coin);
    assert(batch_file_parse(printed, coins, &again, &error) && again.count == file.count);
    assert(again.lines[0].amount == file.lines[0].amount);
    free(printed);
}

static void check_typed_amount(const char *text) {
    struct typed_amount amount, again;
    struct error error;
    if (!typed_amount_parse(text, coins, &amount, &error) || !amount.coin)
        return;
    struct coin_text shown = coin_text(amount.coin, amount_text(amount.units).text);
    assert(typed_amount_parse(shown.text, coins, &again, &error) && again.units == amount.units);
}

#define NOW ((struct wall_time){1800000000 * MICROSECONDS})

static void check_values(const char *text) {
    struct error error;
    struct wall_time time, again;
    if (time_parse(text, NOW, &time, &error)) {
        // An offset from UTC can carry a time into the year 10000, which RFC 3339 cannot write.
        bool writable = time.microseconds < 253402300800 * MICROSECONDS;
        assert(time.microseconds >= 0);
        assert(!writable || (time_parse(time_text(time).text, NOW, &again, &error) &&
                             again.microseconds == time.microseconds));
    }
    uint64_t seconds;
    if (period_parse(text, 86400, &seconds, &error))
        assert(seconds >= 1 && seconds <= 86400);
    int64_t job = job_id_parse(text);
    assert(job == 0 || job_id_parse(job_id_text(job).text) == job);
    assert(!signed_lease_open(text, secret, &(struct signed_lease){0}));
    assert(!stamp_open(text, secret, &(struct stamp){0}));
    if (chain_check_address(text, &error))
        assert(strncmp(text, "qz", 2) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static recoder *const recoders[] = {
        recode_work_request, recode_lease,          recode_claims,
        recode_results,      recode_report,         recode_batch_request,
        recode_curve_batch,  recode_batch_progress, recode_batch_results};
    char *text = fuzz_text(data, size);
    check_values(text);
    check_batch_file(text);
    check_typed_amount(text);
    cJSON *json = json_parse(text, size, &(struct error){""});
    if (json) {
        assert(strlen(text) == size);
        check_raw_fields(text, json);
        for (size_t i = 0; i < COUNT_OF(recoders); i++)
            check_round_trip(recoders[i], json);
        check_operator_messages(json);
        check_node_answer(json);
    }
    cJSON_Delete(json);
    free(text);
    return 0;
}
