// What the nodes of header chains answer: an input is tried as each of their templates and blocks.
#include "server/upstream/bitcoin/address.h"
#include "server/upstream/bitcoin/template.h"
#include "server/upstream/sia/template.h"
#include "tests/fuzz/fuzz.h"

static const uint8_t mark[COINBASE_MARK_SIZE] = "a pool's own tag";
static const struct script payout = {{0x51}, 1};

// The pool must know its own block again, and what it was paid.
static void try_bitcoin(const cJSON *json) {
    struct draft draft;
    struct coinbase_terms terms = {.mark = mark, .outputs[OUTPUT_POOL].script = payout};
    if (!template_decode(json, terms, &draft, &(struct error){""}))
        return;
    const struct edition *edition = &draft.edition;
    uint8_t header[HEADER_SIZE];
    coinbase_cast(&edition->mould, 7, header);
    char *hex =
        coinbase_make_block(&edition->mould, 7, header, edition->transactions, edition->body);
    size_t size = strlen(hex) / 2;
    uint8_t *block = allocate(size);
    uint64_t value;
    assert(hex_parse(hex, block, size, &(struct error){""}));
    assert(coinbase_recognise(block, size, mark, sizeof mark, &payout, &value));
    assert(value == edition->reward);
    free(block);
    free(hex);
    free(edition->body);
}

// The input serves as the pool of transactions too. A block must be JSON, and have them all.
static void try_minerd(const struct reply *reply) {
    struct sia_template decoded = {0};
    struct sighting sighting;
    struct error error;
    if (sia_tip_decode(reply->json, &(struct sia_tip){0}, &error))
        (void)!sia_block_decode(reply, reply->json, &sighting, &error);
    char *body = sia_template_decode(reply->json, &decoded, &error)
                     ? sia_template_body(&decoded, reply->text)
                     : NULL;
    if (body) {
        char *text = sia_block_encode(decoded.draft.edition.mould.header, body);
        cJSON *block = cJSON_Parse(text);
        assert((size_t)cJSON_GetArraySize(json_find(block, "v2.transactions")) == decoded.id_count);
        assert(sia_address_check(decoded.address, &error));
        cJSON_Delete(block);
        free(text);
    }
    free(body);
    free(decoded.ids);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    cJSON *json = cJSON_ParseWithLengthOpts(text, size + 1, NULL, true);
    try_bitcoin(json);
    try_minerd(&(struct reply){text, size, json});
    struct script script;
    if (quark_address_script(text, &script, &(struct error){""}))
        assert(quark_address_check(text, &(struct error){""}));
    if (coinbase_recognise(data, size, mark, sizeof mark, &payout, &(uint64_t){0}))
        assert(memmem(data, size, mark, sizeof mark));
    cJSON_Delete(json);
    free(text);
    return 0;
}
