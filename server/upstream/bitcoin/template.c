#include "server/upstream/bitcoin/template.h"

#include <stdlib.h>

#include "common/memory.h"
#include "kernels/bytes.h"
#include "server/upstream/bitcoin/address.h"

enum { TRANSACTIONS_MAX = (1 << BRANCHES_MAX) - 1 };

// A node prints a hash in reverse.
static void read_id(struct json_reader *reader, const char *key, uint8_t id[ID_SIZE]) {
    uint8_t printed[ID_SIZE] = {0};
    json_hex(reader, key, printed, ID_SIZE);
    copy_reversed(id, printed, ID_SIZE);
}

void template_read_script(struct json_reader *reader, const char *key, struct script *script) {
    script->size = strlen(json_string(reader, key)) / 2;
    if (script->size == 0 || script->size > SCRIPT_MAX)
        json_refuse(reader, key, "is empty or too long");
    else
        json_hex(reader, key, script->bytes, script->size);
}

static void read_header(struct json_reader *reader, uint8_t header[HEADER_SIZE]) {
    uint8_t bits[4] = {0};
    double version = json_real(reader, "version", INT32_MIN, UINT32_MAX);
    store_le32(header, (uint32_t)(int64_t)version);
    read_id(reader, "previousblockhash", &header[BITCOIN_PARENT]);
    store_le32(&header[BITCOIN_TIME], (uint32_t)json_whole(reader, "curtime", 0, UINT32_MAX));
    json_hex(reader, "bits", bits, sizeof bits);
    copy_reversed(&header[BITCOIN_BITS], bits, sizeof bits);
}

// A node from before segregated witness has no "txid", and gives the id as "hash".
static void read_transactions(struct json_reader *reader, struct template_revision *revision) {
    const cJSON *list = json_array(reader, "transactions", TRANSACTIONS_MAX), *item;
    uint8_t(*ids)[ID_SIZE] = allocate(((size_t)cJSON_GetArraySize(list) + 1) * ID_SIZE);
    struct text_buffer body;
    FILE *file = text_buffer_open(&body);
    cJSON_ArrayForEach (item, list) {
        struct json_reader fields = {item, reader->error, reader->failed};
        read_id(&fields, json_has(&fields, "txid") ? "txid" : "hash",
                ids[revision->transactions++]);
        const char *data = json_string(&fields, "data");
        size_t digits = strspn(data, "0123456789abcdefABCDEF");
        if (data[digits] || digits % 2 || digits == 0)
            json_refuse(&fields, "data", "must be hex");
        fputs(data, file);
        reader->failed = fields.failed;
    }
    revision->body = text_buffer_close(&body);
    coinbase_set_branches(&revision->header_template, ids, revision->transactions);
    free(ids);
}

// Quark's own node names a masternode, whose part comes out of the coinbase's value.
static void read_outputs(struct json_reader *reader, struct output outputs[OUTPUTS]) {
    struct output *masternode = &outputs[OUTPUT_MASTERNODE];
    uint64_t total = json_whole(reader, "coinbasevalue", 0, INT64_MAX);
    const char *payee = json_has(reader, "payee") ? json_string(reader, "payee") : "";
    struct error cause;
    if (*payee && quark_address_script(payee, &masternode->script, &cause))
        masternode->value = json_whole(reader, "payee_amount", 0, total);
    else if (*payee)
        json_refuse(reader, "payee", cause.message);
    outputs[OUTPUT_POOL].value = total - masternode->value;
    if (json_has(reader, "default_witness_commitment"))
        template_read_script(reader, "default_witness_commitment",
                             &outputs[OUTPUT_WITNESSES].script);
}

// Each coin with such payees has its own rule for them, and a block that broke it would be lost.
static void refuse_other_payees(struct json_reader *reader) {
    static const char *const keys[] = {"masternode", "superblock", "mweb"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const cJSON *item = json_find(reader->object, keys[i]);
        if (item && (cJSON_IsString(item) ? *item->valuestring : item->child != NULL))
            json_refuse(reader, keys[i], "asks for more in a block than Adit can put there");
    }
}

bool template_decode(const cJSON *json, struct coinbase_terms terms, struct node_template *fetched,
                     struct error *error) {
    struct json_reader reader = {json, error, false};
    struct template_revision *revision = &fetched->revision;
    memset(fetched, 0, sizeof *fetched);
    read_header(&reader, revision->header_template.header);
    json_hex(&reader, "target", fetched->target, ID_SIZE);
    fetched->height = terms.height = json_whole(&reader, "height", 1, UINT32_MAX);
    read_outputs(&reader, terms.outputs);
    revision->reward = terms.outputs[OUTPUT_POOL].value;
    if (json_has(&reader, "longpollid"))
        json_text(&reader, "longpollid", fetched->poll_id, sizeof fetched->poll_id);
    refuse_other_payees(&reader);
    read_transactions(&reader, revision);
    if (reader.failed) {
        free(revision->body);
        return false;
    }
    coinbase_build(&revision->header_template, &terms);
    return true;
}
