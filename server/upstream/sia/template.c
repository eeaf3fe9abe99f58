// Nonces and the numbers within transactions take 64 bits, which cJSON would round. So they are
// copied as text.
#include "server/upstream/sia/template.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "kernels/bytes.h"

enum { MEDIAN_BLOCKS = 11, OLD_SECONDS = 6 * 3600, TRANSACTIONS_MAX = 1 << 20 };

static void read_payout(struct json_reader *reader, struct sia_template *decoded) {
    uint8_t payout[sizeof(uint128) + ID_SIZE] = {0};
    const cJSON *first = cJSON_GetArrayItem(json_array(reader, "minerpayout", 1), 0);
    struct json_reader fields = {first, reader->error, reader->failed};
    json_hex(&fields, "data", payout, sizeof payout);
    reader->failed = fields.failed;
    decoded->draft.edition.reward = (uint128)load_le64(&payout[8]) << 64 | load_le64(payout);
    sia_address_encode(&payout[sizeof(uint128)], decoded->address);
}

static void read_transactions(struct json_reader *reader, struct sia_template *decoded) {
    const cJSON *list = json_has(reader, "transactions")
                            ? json_array(reader, "transactions", TRANSACTIONS_MAX)
                            : NULL,
                *item;
    decoded->id_count = 0;
    cJSON_ArrayForEach (item, list) {
        struct json_reader fields = {item, reader->error, reader->failed};
        decoded->ids = reserve(decoded->ids, &decoded->id_capacity, decoded->id_count + 1, ID_SIZE);
        json_hex(&fields, "txid", decoded->ids[decoded->id_count++], ID_SIZE);
        if (strcmp(json_string(&fields, "txtype"), "2") != 0)
            json_refuse(&fields, "txtype", "must be 2, as Adit makes only v2 blocks");
        reader->failed = fields.failed;
    }
}

bool sia_template_decode(const cJSON *json, struct sia_template *decoded, struct error *error) {
    struct json_reader reader = {json, error, false};
    struct draft *draft = memset(&decoded->draft, 0, sizeof *draft);
    uint8_t *header = draft->edition.mould.header;
    if (json_whole(&reader, "version", 0, UINT32_MAX) != 2)
        json_refuse(&reader, "version", "must be 2, as Adit makes only v2 blocks");
    json_hex(&reader, "previousblockhash", &header[SIA_PARENT], ID_SIZE);
    json_hex(&reader, "commitment", &header[SIA_ROOT], ID_SIZE);
    json_hex(&reader, "target", draft->target, ID_SIZE);
    draft->edition.earliest = draft->edition.made = json_whole(&reader, "curtime", 0, UINT32_MAX);
    draft->height = json_whole(&reader, "height", 1, UINT32_MAX);
    json_text(&reader, "longpollid", draft->poll_id, sizeof draft->poll_id);
    read_payout(&reader, decoded);
    read_transactions(&reader, decoded);
    return !reader.failed;
}

static bool has_id(const cJSON *transaction, const uint8_t id[ID_SIZE]) {
    char hex[2 * ID_SIZE + 1];
    hex_encode(id, ID_SIZE, hex);
    const char *own = cJSON_GetStringValue(json_find(transaction, "id"));
    return own && strcmp(own, hex) == 0;
}

// A template has them in the pool's order, so one walk finds them all.
static bool copy_transactions(const struct sia_template *decoded, const char *pool, FILE *file) {
    size_t copied = 0;
    const char *next = decoded->id_count ? json_find_raw(pool, "v2transactions", &(size_t){0}) : "";
    while (copied < decoded->id_count && next && (*next == '[' || *next == ',')) {
        const char *start = next + 1;
        cJSON *transaction = cJSON_ParseWithOpts(start, &next, false);
        if (!transaction)
            break;
        if (has_id(transaction, decoded->ids[copied]))
            fprintf(file, "%s%.*s", copied++ ? "," : "", (int)(next - start), start);
        cJSON_Delete(transaction);
        next += strspn(next, " \t\r\n");
    }
    return copied == decoded->id_count;
}

char *sia_template_body(const struct sia_template *decoded, const char *pool) {
    const struct draft *draft = &decoded->draft;
    char commitment[2 * ID_SIZE + 1];
    hex_encode(&draft->edition.mould.header[SIA_ROOT], ID_SIZE, commitment);
    struct text_buffer buffer;
    FILE *file = text_buffer_open(&buffer);
    fprintf(file,
            "\"minerPayouts\":[{\"value\":\"%s\",\"address\":\"%s\"}],\"transactions\":[],"
            "\"v2\":{\"height\":%" PRIu64 ",\"commitment\":\"%s\",\"transactions\":[",
            amount_text(draft->edition.reward).text, decoded->address, draft->height, commitment);
    bool whole = copy_transactions(decoded, pool, file);
    fputs("]}", file);
    char *body = text_buffer_close(&buffer);
    if (whole)
        return body;
    free(body);
    return NULL;
}

// 0 for the times of blocks before the first.
static uint64_t seconds_of(const cJSON *item) {
    int64_t time;
    bool known = cJSON_IsString(item) &&
                 time_parse(item->valuestring, 0, &time, &(struct error){""}) && time > 0;
    return known ? (uint64_t)(time / MICROSECONDS) : 0;
}

bool sia_tip_decode(const cJSON *json, struct sia_tip *tip, struct error *error) {
    struct json_reader reader = {json, error, false};
    const cJSON *list = json_array(&reader, "prevTimestamps", MEDIAN_BLOCKS), *item;
    reader.object = json_object(&reader, "index");
    json_hex(&reader, "id", tip->id, ID_SIZE);

    uint64_t sorted[MEDIAN_BLOCKS] = {0};
    size_t count = 0;
    cJSON_ArrayForEach (item, list) {
        uint64_t time = seconds_of(item);
        if (!time)
            continue;
        size_t place = count++;
        for (; place > 0 && sorted[place - 1] > time; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = time;
    }
    tip->median_time = sorted[count / 2];
    tip->is_old = seconds_of(cJSON_GetArrayItem(list, 0)) + OLD_SECONDS <
                  (uint64_t)(clock_now() / MICROSECONDS);
    return !reader.failed;
}

char *sia_block_encode(const uint8_t header[HEADER_SIZE], const char *body) {
    char parent[2 * ID_SIZE + 1];
    hex_encode(&header[SIA_PARENT], ID_SIZE, parent);
    int64_t time = (int64_t)load_le64(&header[SIA_TIME]) * MICROSECONDS;
    struct text_buffer buffer;
    fprintf(text_buffer_open(&buffer),
            "{\"parentID\":\"%s\",\"nonce\":%" PRIu64 ",\"timestamp\":\"%.19sZ\",%s}", parent,
            load_le64(&header[SIA_NONCE]), time_text(time).text, body);
    return text_buffer_close(&buffer);
}

bool sia_block_decode(const struct reply *reply, const cJSON *payout, struct sighting *sighting,
                      struct error *error) {
    struct json_reader reader = {reply->json, error, false};
    const char *nonce = json_find_raw(reply->text, "nonce", &(size_t){0});
    store_le64(&sighting->header[SIA_NONCE], nonce ? strtoull(nonce, NULL, 10) : 0);
    store_le64(&sighting->header[SIA_TIME], seconds_of(json_find(reply->json, "timestamp")));
    json_hex(&reader, "id", sighting->id, ID_SIZE);
    json_hex(&reader, "parentID", &sighting->header[SIA_PARENT], ID_SIZE);
    reader.object = json_object(&reader, "v2");
    json_hex(&reader, "commitment", &sighting->header[SIA_ROOT], ID_SIZE);
    reader.object = payout;
    const char *value = json_string(&reader, "value");
    return !reader.failed && (amount_parse(value, &sighting->reward, error) ||
                              fail(error, "value %s", error->message));
}
