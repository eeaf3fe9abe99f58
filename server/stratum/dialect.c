// The login/job/submit dialect that Quantus miners speak. Miners are strict about what they are
// sent, each in its own way: "What miners are sent" in docs/miners.md gives the reasons.
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/log.h"
#include "common/memory.h"
#include "server/stratum/session.h"

enum { ID_SIZE_MAX = 128 };

// The request that a reply is owed to. Its id is kept as it was written.
struct request {
    struct session *session;
    char id[ID_SIZE_MAX + 1];
};

// Takes the result, or with NULL sends the error.
static void reply(const struct request *request, cJSON *result, const char *cause) {
    cJSON *message = cJSON_CreateObject(),
          *error = result ? cJSON_CreateNull() : cJSON_CreateObject();
    cJSON_AddRawToObject(message, "id", request->id);
    cJSON_AddItemToObject(message, "error", error);
    cJSON_AddItemToObject(message, "result", result ? result : cJSON_CreateNull());
    if (!result) {
        struct error words;
        error_set(&words, "%s", cause);
        text_to_ascii(words.message);
        cJSON_AddNumberToObject(error, "code", -1);
        cJSON_AddStringToObject(error, "message", words.message);
    }
    if (request->session->lines)
        lines_send(request->session->lines, message);
    else
        cJSON_Delete(message);
}

static cJSON *with_status(const char *status) {
    cJSON *result = cJSON_CreateObject();
    cJSON_AddStringToObject(result, "status", status);
    return result;
}

static cJSON *encode_job(const struct session *session) {
    const struct sent_job *job = session->current;
    const struct lease_terms *terms = &job->ticket.terms;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "algo", "qpow-poseidon2");
    json_put_whole(json, "job_id", job->number);
    json_put_hex(json, "mining_hash", terms->template_bytes, terms->algo->template_size);
    json_put_hex(json, "extranonce", session->miner.extranonce, EXTRANONCE_SIZE);
    // cJSON would write a large number with an exponent, or wrongly.
    cJSON_AddRawToObject(json, "difficulty", decimal_text(terms->difficulty).text);
    json_put_hex(json, "target", terms->target, terms->algo->hash_size);
    cJSON_AddRawToObject(json, "seq", decimal_text(session->last_number).text);
    return json;
}

// Returns whether the miner must be told. A template that it has had before, as when an upstream
// comes back, keeps its id and its difficulty.
static bool take_up_job(struct session *session) {
    const struct job *job = miners_job(session->coordinator);
    if (!job)
        return false;
    struct sent_job *before = session->current;
    for (struct sent_job *sent = session->jobs; sent < session->jobs + SESSION_JOBS; sent++) {
        if (sent->number && job_has_template(job, sent->ticket.terms.template_bytes)) {
            sent->ticket.job = job->id;
            session->current = sent;
            return sent != before;
        }
    }
    struct sent_job *sent = &session->jobs[(session->last_number + 1) % SESSION_JOBS];
    miners_lease(session->coordinator, &session->miner, &sent->ticket);
    sent->number = ++session->last_number;
    session->current = sent;
    return true;
}

void dialect_refresh(struct session *session) {
    struct error error;
    if (!miners_greet(session->coordinator, &session->miner, &error)) {
        session_end(session, error.message);
    } else if (take_up_job(session)) {
        cJSON *message = cJSON_CreateObject();
        cJSON_AddStringToObject(message, "jsonrpc", "2.0");
        cJSON_AddStringToObject(message, "method", "job");
        cJSON *parameters = cJSON_AddObjectToObject(message, "params");
        cJSON_AddTrueToObject(parameters, "clean_jobs");
        cJSON_AddItemToObject(parameters, "job", encode_job(session));
        lines_send(session->lines, message);
    }
}

// The login is ACCOUNT.WORKER, ACCOUNT/WORKER, or the account alone with the worker in "rigid".
// The password is TOKEN or TOKEN,d=DIFFICULTY.
static bool enrol(struct session *session, struct json_reader *parameters, struct error *error) {
    char login[2 * WORKER_NAME_MAX], password[2 * TOKEN_MAX];
    json_text(parameters, "login", login, sizeof login);
    json_text(parameters, "pass", password, sizeof password);
    if (parameters->failed)
        return false;
    char *rig = text_trim(login), *account = strsep(&rig, "./"), *options = strstr(password, ",d=");
    if (options) {
        *options = '\0';
        if (!whole_parse(text_trim(options + 3), 1, SHARE_DIFFICULTY_MAX,
                         &session->miner.first_difficulty, error))
            return fail(error, "d= in the password %s", error->message);
    }
    const char *token = text_trim(password);
    const char *rig_id =
        cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(parameters->object, "rigid"));
    // Some miners put their password there too, and a worker's name is public.
    if (!rig_id || !*rig_id || strstr(rig_id, token))
        rig_id = "default";
    return miners_enrol(session->coordinator, &session->miner, account, rig && *rig ? rig : rig_id,
                        token, error);
}

static void hear_login(const struct request *request, struct json_reader *parameters) {
    struct session *session = request->session;
    struct error *error = parameters->error;
    if (session->logged_in) {
        reply(request, NULL, "already logged in");
        return;
    }
    if (!enrol(session, parameters, error)) {
        error_set(error, "invalid login: %s", error->message);
        reply(request, NULL, error->message);
        session_end(session, NULL);
        return;
    }
    session->logged_in = true;
    log_info("%s has logged in to Stratum", session->miner.worker);
    cJSON *result = with_status("OK");
    json_put_hex(result, "id", session->miner.extranonce, EXTRANONCE_SIZE);
    cJSON_AddItemToArray(cJSON_AddArrayToObject(result, "extensions"),
                         cJSON_CreateString("keepalive"));
    cJSON_AddItemToObject(result, "job",
                          take_up_job(session) ? encode_job(session) : cJSON_CreateNull());
    reply(request, result, NULL);
}

static void answer_claim(void *context, const char *refusal) {
    struct request *request = context;
    reply(request, refusal ? NULL : with_status("OK"), refusal);
    session_release(request->session);
    free(request);
}

static void answer_refused(void *context, enum refusal refusal, const char *cause) {
    struct session *session = ((struct request *)context)->session;
    answer_claim(context, cause);
    session_end(session, cause);
}

static void answer_judged(void *request, const enum claim_status *statuses, size_t count) {
    static const char *const refusals[CLAIM_STATUSES] = {
        [CLAIM_DUPLICATE] = "duplicate share",
        [CLAIM_STALE] = "stale share",
        [CLAIM_LOW_DIFFICULTY] = "low difficulty share",
        [CLAIM_OUT_OF_RANGE] = "invalid nonce prefix",
        [CLAIM_UNKNOWN_LEASE] = "job not found: it is stale or was never sent",
    };
    answer_claim(request, refusals[*statuses]);
}

static const struct ticket *find_ticket(const struct session *session, const char *job_id) {
    uint64_t number;
    if (!decimal_parse(job_id, 1, UINT64_MAX, &number, &(struct error){""}))
        return NULL;
    const struct sent_job *sent = &session->jobs[number % SESSION_JOBS];
    return sent->number == number ? &sent->ticket : NULL;
}

// The hash in "result" is not needed, and could not be trusted.
static void hear_submit(const struct request *request, struct json_reader *parameters) {
    static const struct caller_functions functions = {
        .unavailable = answer_claim, .refused = answer_refused, .judged = answer_judged};
    struct session *session = request->session;
    const struct ticket *ticket = find_ticket(session, json_string(parameters, "job_id"));
    uint8_t nonce[NONCE_MAX];
    if (ticket)
        json_hex(parameters, "nonce", nonce, ticket->terms.algo->nonce_size);
    if (parameters->failed) {
        reply(request, NULL, parameters->error->message);
        return;
    }
    session_hold(session);
    struct request *pending = memcpy(allocate(sizeof *pending), request, sizeof *pending);
    miners_claim(session->coordinator, &session->miner, ticket, nonce,
                 (struct caller){pending, &functions, session->miner.bearer});
}

static void dispatch(const struct request *request, const cJSON *message) {
    struct session *session = request->session;
    struct error error;
    struct json_reader parameters = {cJSON_GetObjectItemCaseSensitive(message, "params"), &error,
                                     false};
    const char *method = json_string(&(struct json_reader){message, &error, false}, "method");
    if (strcmp(method, "login") == 0) {
        hear_login(request, &parameters);
    } else if (strcmp(method, "keepalived") == 0) {
        reply(request, with_status("KEEPALIVED"), NULL);
        if (session->logged_in)
            dialect_refresh(session);
    } else if (strcmp(method, "submit") != 0) {
        reply(request, NULL, "unknown method: this pool takes login, submit and keepalived");
    } else if (!session->logged_in) {
        reply(request, NULL, "log in first");
    } else {
        hear_submit(request, &parameters);
    }
}

void dialect_hear(struct session *session, const char *text, size_t size) {
    struct request request = {session, "null"};
    struct error error;
    cJSON *message = json_parse(text, size, &error);
    size_t id_size = 0;
    const char *id = message ? json_find_raw(text, "id", &id_size) : NULL;
    bool too_long = id && id_size > ID_SIZE_MAX;
    if (id && !too_long)
        snprintf(request.id, sizeof request.id, "%.*s", (int)id_size, id);
    if (message && !too_long) {
        dispatch(&request, message);
    } else {
        // Whatever sends this is no miner of ours, and could not match a reply to its request.
        const char *cause = message ? "id is longer than 128 characters" : error.message;
        reply(&request, NULL, cause);
        session_end(session, cause);
    }
    cJSON_Delete(message);
}
