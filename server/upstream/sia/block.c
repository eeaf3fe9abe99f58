#include "server/upstream/sia/block.h"

#include <stdlib.h>

#include "common/memory.h"
#include "server/upstream/sia/commitment.h"
#include "server/upstream/sia/wire.h"

#define REQUEST_START "{\"params\":[\""
#define REQUEST_END "\"]}"

enum {
    // Up to the transactions: the header, a payout, a flag and four numbers.
    BLOCK_START_MAX = HEADER_SIZE + SIA_COINS_SIZE + ID_SIZE + 1 + 4 * SIA_NUMBER_SIZE,
    CONTENTS_MAX = (SIA_REQUEST_MAX - sizeof REQUEST_START REQUEST_END) / 2 - BLOCK_START_MAX,
};

// The first `count` of a template's transactions and their multiproof, encoded as the end of a
// block.
struct contents {
    size_t count;
    uint128 fees;
    struct text_buffer encoded; // Closed.
};

static bool write_contents(const struct sia_template *decoded, struct contents *contents,
                           struct multiproof *proof, struct error *error) {
    FILE *file = contents->encoded.file;
    sia_write_number(file, contents->count);
    for (size_t i = 0; i < contents->count; i++) {
        uint128 fee;
        if (!sia_transaction_strip(&decoded->transactions[i], file, proof, &fee, error))
            return fail(error, "transaction %zu %s", i + 1, error->message);
        if (fee >= decoded->fetched.revision.reward - contents->fees)
            return fail(error, "fees are as much as its whole payout");
        contents->fees += fee;
    }
    return multiproof_write(proof, file, error);
}

// Replaces `contents`. Its text is for the caller to free, even after a failure.
static bool encode_contents(const struct sia_template *decoded, size_t count,
                            struct contents *contents, struct error *error) {
    struct multiproof proof = {0};
    free(contents->encoded.text);
    *contents = (struct contents){count};
    text_buffer_open(&contents->encoded);
    bool written = write_contents(decoded, contents, &proof, error);
    contents->encoded.text = text_buffer_close(&contents->encoded);
    free(proof.leaves);
    return written || fail(error, "the template's %s", error->message);
}

// A block's weight leaves out the proofs and each transaction's framing, so a valid block can be
// too long for minerd. A transaction depends only on those before it, so the first half is valid
// too.
static bool cut_to_fit(struct sia_template *decoded, const struct rpc_reply *tip,
                       struct contents *contents, struct error *error) {
    struct template_revision *revision = &decoded->fetched.revision;
    uint8_t *commitment = &revision->header_template.header[SIA_ROOT], first_leaf[ID_SIZE],
            root[ID_SIZE];
    if (!commitment_first_leaf(tip, decoded->payee, first_leaf, error))
        return false;
    // If this gives the node's own commitment, the first leaf is right.
    commitment_root(first_leaf, decoded->transactions, decoded->count, root);
    if (memcmp(root, commitment, ID_SIZE) != 0)
        return fail(error, "the template's block is too long to send, and cannot be shortened, as "
                           "its commitment does not follow from the chain's state");
    uint128 subsidy = revision->reward - contents->fees;
    while (contents->encoded.size > CONTENTS_MAX)
        if (!encode_contents(decoded, contents->count / 2, contents, error))
            return false;
    revision->reward = subsidy + contents->fees;
    commitment_root(first_leaf, decoded->transactions, contents->count, commitment);
    return true;
}

// A payout has v1's form even in a v2 block: a length, and big-endian bytes with no leading zero.
static void write_payout(uint128 value, const uint8_t payee[ID_SIZE], FILE *file) {
    unsigned size = 0;
    while (size < SIA_COINS_SIZE && value >> 8 * size)
        size++;
    sia_write_number(file, size);
    while (size-- > 0)
        fputc((uint8_t)(value >> 8 * size), file);
    fwrite(payee, 1, ID_SIZE, file);
}

static char *encode_body(const struct sia_template *decoded, const struct contents *contents) {
    const struct template_revision *revision = &decoded->fetched.revision;
    struct text_buffer buffer;
    FILE *file = text_buffer_open(&buffer);
    sia_write_number(file, 1); // Payouts.
    write_payout(revision->reward, decoded->payee, file);
    sia_write_number(file, 0); // v1 transactions.
    fputc(1, file);            // There is a v2 part.
    sia_write_number(file, decoded->fetched.height);
    fwrite(&revision->header_template.header[SIA_ROOT], 1, ID_SIZE, file);
    char *start = text_buffer_close(&buffer);
    char *hex = allocate(2 * (buffer.size + contents->encoded.size) + 1);
    hex_encode((uint8_t *)start, buffer.size, hex);
    hex_encode((uint8_t *)contents->encoded.text, contents->encoded.size, &hex[2 * buffer.size]);
    free(start);
    return hex;
}

bool sia_block_prepare(struct sia_template *decoded, const struct rpc_reply *tip,
                       struct error *error) {
    struct contents contents = {0};
    bool fits =
        encode_contents(decoded, decoded->count, &contents, error) &&
        (contents.encoded.size <= CONTENTS_MAX || cut_to_fit(decoded, tip, &contents, error));
    if (fits)
        decoded->fetched.revision.body = encode_body(decoded, &contents);
    free(contents.encoded.text);
    return fits;
}

char *sia_block_request(const uint8_t header[HEADER_SIZE], const char *body) {
    char start[2 * SIA_ROOT + 1];
    hex_encode(header, SIA_ROOT, start);
    struct text_buffer buffer;
    fprintf(text_buffer_open(&buffer), REQUEST_START "%s%s" REQUEST_END, start, body);
    return text_buffer_close(&buffer);
}
