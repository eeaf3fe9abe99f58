// What the nodes of header chains answer: an input is tried as each of their templates and blocks.
#include "server/upstream/bitcoin/address.h"
#include "server/upstream/bitcoin/template.h"
#include "server/upstream/sia/block.h"
#include "server/upstream/sia/chain.h"
#include "server/upstream/sia/commitment.h"
#include "tests/fuzz/fuzz.h"

static const uint8_t mark[COINBASE_MARK_SIZE] = "a pool's own tag";
static const struct script payout = {{0x51}, 1};

// The pool must know its own block again, and what it was paid.
static void try_bitcoin(const cJSON *json) {
    struct node_template fetched;
    struct coinbase_terms terms = {.mark = mark, .outputs[OUTPUT_POOL].script = payout};
    if (!template_decode(json, terms, &fetched, &(struct error){""}))
        return;
    const struct template_revision *revision = &fetched.revision;
    uint8_t header[HEADER_SIZE];
    coinbase_make_header(&revision->header_template, 7, header);
    char *hex = coinbase_make_block(&revision->header_template, 7, header, revision->transactions,
                                    revision->body);
    size_t size = strlen(hex) / 2;
    uint8_t *block = allocate(size);
    uint64_t value;
    assert(hex_parse(hex, block, size, &(struct error){""}));
    assert(coinbase_recognise(block, size, mark, sizeof mark, &payout, &value));
    assert(value == revision->reward);
    free(block);
    free(hex);
    free(revision->body);
}

// A request must be JSON that minerd would take in.
static void try_minerd_template(const struct rpc_reply *reply) {
    struct sia_template decoded = {0};
    struct error error;
    if (sia_template_decode(reply->json, &decoded, &error) &&
        sia_block_prepare(&decoded, reply, &error)) {
        const struct template_revision *revision = &decoded.fetched.revision;
        char *text = sia_block_request(revision->header_template.header, revision->body);
        cJSON *request = cJSON_Parse(text);
        assert(cJSON_GetArraySize(json_find(request, "params")) == 1);
        assert(strlen(text) % 2 == 1 && strlen(text) <= SIA_REQUEST_MAX); // Whole bytes.
        cJSON_Delete(request);
        free(text);
        free(revision->body);
    }
    sia_template_clear(&decoded);
}

static void try_minerd_chain(const struct rpc_reply *reply) {
    struct sia_nonce_rule rule = {.factor = 1};
    struct block_location location;
    struct error error;
    uint8_t leaf[ID_SIZE] = {0};
    bool ours;
    if (sia_tip_decode(reply->json, &(struct sia_tip){0}, &error))
        (void)!commitment_first_leaf(reply, leaf, leaf, &error);
    if (sia_nonce_rule_decode(reply->json, &rule, &error))
        assert(rule.factor >= 1 && rule.factor <= UINT32_MAX);
    if (sia_block_recognise(reply, "ours", &ours, &location, &error) && ours)
        assert(strstr(reply->text, "ours") || strchr(reply->text, '\\'));
}

// Returns the size without proofs, or 0 if it is refused. Sets the text, for the caller to free.
static size_t strip(uint8_t *bytes, size_t size, struct multiproof *proof, char **text) {
    struct text_buffer buffer;
    bool read =
        sia_transaction_strip(&(struct sia_transaction){bytes, size}, text_buffer_open(&buffer),
                              proof, &(uint128){0}, &(struct error){""});
    *text = text_buffer_close(&buffer);
    return read ? buffer.size : 0;
}

// Stripping removes only the proofs, what is left is a transaction too, and the multiproof is no
// longer than those proofs.
static void try_sia_transaction(const uint8_t *data, size_t size) {
    struct multiproof proof = {0}, bare = {0};
    uint8_t *bytes = memcpy(allocate(size), data, size);
    char *once, *twice = NULL;
    size_t left = strip(bytes, size, &proof, &once), hashes = 0;
    if (left) {
        for (size_t i = 0; i < proof.count; i++)
            hashes += proof.leaves[i].height;
        assert(left + hashes * ID_SIZE == size);
        assert(strip((uint8_t *)once, left, &bare, &twice) == left && bare.count == proof.count);
        assert(memcmp(once, twice, left) == 0);
        struct text_buffer merged;
        bool written = multiproof_write(&proof, text_buffer_open(&merged), &(struct error){""});
        free(text_buffer_close(&merged));
        assert(!written || merged.size <= sizeof(uint64_t) + hashes * ID_SIZE);
    }
    free(bare.leaves);
    free(proof.leaves);
    free(twice);
    free(once);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    cJSON *json = cJSON_ParseWithLengthOpts(text, size + 1, NULL, true);
    try_bitcoin(json);
    try_minerd_template(&(struct rpc_reply){text, size, json});
    try_minerd_chain(&(struct rpc_reply){text, size, json});
    try_sia_transaction(data, size);
    struct script script;
    if (quark_address_script(text, &script, &(struct error){""}))
        assert(quark_address_check(text, &(struct error){""}));
    if (coinbase_recognise(data, size, mark, sizeof mark, &payout, &(uint64_t){0}))
        assert(memmem(data, size, mark, sizeof mark));
    cJSON_Delete(json);
    free(text);
    return 0;
}
