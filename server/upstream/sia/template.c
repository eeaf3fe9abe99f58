#include "server/upstream/sia/template.h"

#include <stdlib.h>

#include "common/memory.h"
#include "server/upstream/sia/wire.h"

enum { TRANSACTIONS_MAX = 1 << 20 };

static void read_payout(struct json_reader *reader, struct sia_template *decoded) {
    uint8_t payout[SIA_COINS_SIZE + ID_SIZE] = {0};
    const cJSON *first = cJSON_GetArrayItem(json_array(reader, "minerpayout", 1), 0);
    struct json_reader fields = {first, reader->error, reader->failed};
    json_hex(&fields, "data", payout, sizeof payout);
    reader->failed = fields.failed;
    decoded->fetched.revision.reward = sia_load_coins(payout);
    memcpy(decoded->payee, &payout[SIA_COINS_SIZE], ID_SIZE);
}

static struct sia_transaction read_transaction(struct json_reader *reader, const cJSON *item) {
    struct json_reader fields = {item, reader->error, reader->failed};
    if (strcmp(json_string(&fields, "txtype"), "2") != 0)
        json_refuse(&fields, "txtype", "must be 2, as Adit makes only v2 blocks");
    size_t size = strlen(json_string(&fields, "data")) / 2;
    struct sia_transaction transaction = {allocate(size), size};
    json_hex(&fields, "data", transaction.bytes, size);
    reader->failed = fields.failed;
    return transaction;
}

static void read_transactions(struct json_reader *reader, struct sia_template *decoded) {
    if (!json_has(reader, "transactions"))
        return;
    const cJSON *list = json_array(reader, "transactions", TRANSACTIONS_MAX), *item;
    decoded->transactions =
        allocate((size_t)cJSON_GetArraySize(list) * sizeof *decoded->transactions);
    cJSON_ArrayForEach (item, list)
        decoded->transactions[decoded->count++] = read_transaction(reader, item);
}

bool sia_template_decode(const cJSON *json, struct sia_template *decoded, struct error *error) {
    struct json_reader reader = {json, error, false};
    sia_template_clear(decoded);
    struct node_template *fetched = &decoded->fetched;
    uint8_t *header = fetched->revision.header_template.header;
    if (json_whole(&reader, "version", 0, UINT32_MAX) != 2)
        json_refuse(&reader, "version", "must be 2, as Adit makes only v2 blocks");
    json_hex(&reader, "previousblockhash", &header[SIA_PARENT], ID_SIZE);
    json_hex(&reader, "commitment", &header[SIA_ROOT], ID_SIZE);
    json_hex(&reader, "target", fetched->target, ID_SIZE);
    fetched->revision.earliest = fetched->revision.node_time =
        json_whole(&reader, "curtime", 0, UINT32_MAX);
    fetched->height = json_whole(&reader, "height", 1, UINT32_MAX);
    json_text(&reader, "longpollid", fetched->poll_id, sizeof fetched->poll_id);
    read_payout(&reader, decoded);
    read_transactions(&reader, decoded);
    return !reader.failed;
}

void sia_template_clear(struct sia_template *decoded) {
    for (size_t i = 0; i < decoded->count; i++)
        free(decoded->transactions[i].bytes);
    free(decoded->transactions);
    memset(decoded, 0, sizeof *decoded);
}
