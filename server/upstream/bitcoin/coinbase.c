#include "server/upstream/bitcoin/coinbase.h"

#include <assert.h>
#include <gnutls/crypto.h>
#include <string.h>

#include "common/memory.h"
#include "kernels/bytes.h"

enum { EXTRANONCE_BYTES = 8, OP_N_BASE = 0x50, OUTPOINT_SIZE = ID_SIZE + 4, TWO_BYTE_COUNT = 0xfd };

static_assert(4 + 1 + OUTPUTS * (8 + 1 + SCRIPT_MAX) + 4 <= COINBASE_PART_MAX, "the outputs fit");

void sha256_twice(const uint8_t *bytes, size_t size, uint8_t digest[ID_SIZE]) {
    uint8_t once[ID_SIZE];
    require(gnutls_hash_fast(GNUTLS_DIG_SHA256, bytes, size, once) == 0 &&
                gnutls_hash_fast(GNUTLS_DIG_SHA256, once, sizeof once, digest) == 0,
            "GnuTLS cannot hash");
}

static void hash_pair(const uint8_t *left, const uint8_t *right, uint8_t parent[ID_SIZE]) {
    uint8_t pair[2 * ID_SIZE];
    memcpy(pair, left, ID_SIZE);
    memcpy(&pair[ID_SIZE], right, ID_SIZE);
    sha256_twice(pair, sizeof pair, parent);
}

uint32_t coinbase_bits(const uint8_t *target) {
    uint32_t size = ID_SIZE + 1, mantissa = (uint32_t)(target[0] << 8 | target[1]);
    for (const uint8_t *next = &target[2]; mantissa < 0x8000 && size > 3; size--)
        mantissa = mantissa << 8 | *next++;
    return size << 24 | mantissa;
}

static void put(struct coinbase_part *part, const uint8_t *bytes, size_t size) {
    memcpy(&part->bytes[part->size], bytes, size);
    part->size += size;
}

static void put_number(struct coinbase_part *part, uint64_t number, size_t size) {
    for (; size > 0; size--, number >>= 8)
        part->bytes[part->size++] = (uint8_t)number;
}

// A node wants the very bytes that its own script builder would push.
static void put_height(struct coinbase_part *part, uint64_t height) {
    if (height <= 16) {
        put_number(part, OP_N_BASE + height, 1);
        return;
    }
    size_t size = (size_t)(64 - __builtin_clzll(height)) / 8 + 1; // The top bit is a sign.
    put_number(part, size, 1);
    put_number(part, height, size);
}

static void put_outputs(struct coinbase_part *part, const struct output outputs[OUTPUTS]) {
    uint8_t *count = &part->bytes[part->size++];
    for (const struct output *output = outputs; output < outputs + OUTPUTS; output++) {
        if (!output->script.size)
            continue;
        ++*count;
        put_number(part, output->value, 8);
        put_number(part, output->script.size, 1);
        put(part, output->script.bytes, output->script.size);
    }
}

void coinbase_build(struct header_template *header_template, const struct coinbase_terms *terms) {
    struct coinbase_part script = {0}, *before = &header_template->before,
                         *after = &header_template->after;
    put_height(&script, terms->height);
    put_number(&script, COINBASE_MARK_SIZE + EXTRANONCE_BYTES, 1);
    put(&script, terms->mark, COINBASE_MARK_SIZE);

    *before = *after = (struct coinbase_part){0};
    put_number(before, 1, 4); // The version.
    put_number(before, 1, 1); // One input, which spends nothing.
    put_number(before, 0, ID_SIZE);
    put_number(before, UINT32_MAX, 4);
    put_number(before, script.size + EXTRANONCE_BYTES, 1);
    put(before, script.bytes, script.size);

    put_number(after, UINT32_MAX, 4); // The input's sequence.
    put_outputs(after, terms->outputs);
    put_number(after, 0, 4); // The lock time.
}

// On each level `ids` lacks the first node, which depends on the coinbase.
void coinbase_set_branches(struct header_template *header_template, uint8_t (*ids)[ID_SIZE],
                           size_t count) {
    for (header_template->branch_count = 0; count > 0; count /= 2) {
        memcpy(header_template->branches[header_template->branch_count++], ids[0], ID_SIZE);
        for (size_t left = 1; left < count; left += 2)
            hash_pair(ids[left], ids[left + 1 < count ? left + 1 : left], ids[left / 2]);
    }
}

enum { COINBASE_MAX = 2 * COINBASE_PART_MAX + EXTRANONCE_BYTES };

static size_t assemble(const struct header_template *header_template, uint64_t extranonce,
                       uint8_t coinbase[COINBASE_MAX]) {
    uint8_t *middle =
        mempcpy(coinbase, header_template->before.bytes, header_template->before.size);
    store_be64(middle, extranonce);
    memcpy(middle + EXTRANONCE_BYTES, header_template->after.bytes, header_template->after.size);
    return header_template->before.size + EXTRANONCE_BYTES + header_template->after.size;
}

void coinbase_make_header(const struct header_template *header_template, uint64_t extranonce,
                          uint8_t header[HEADER_SIZE]) {
    uint8_t coinbase[COINBASE_MAX], *root = &header[BITCOIN_ROOT];
    memcpy(header, header_template->header, HEADER_SIZE);
    sha256_twice(coinbase, assemble(header_template, extranonce, coinbase), root);
    for (size_t i = 0; i < header_template->branch_count; i++)
        hash_pair(root, header_template->branches[i], root);
}

char *coinbase_make_block(const struct header_template *header_template, uint64_t extranonce,
                          const uint8_t header[HEADER_SIZE], size_t count, const char *others) {
    struct coinbase_part start = {0};
    put(&start, header, HEADER_SIZE);
    size_t all = count + 1, width = all < TWO_BYTE_COUNT ? 1 : all <= UINT16_MAX ? 2 : 4;
    if (width > 1)
        put_number(&start, TWO_BYTE_COUNT + width / 4, 1);
    put_number(&start, all, width);

    uint8_t coinbase[COINBASE_MAX];
    size_t size = assemble(header_template, extranonce, coinbase), rest = strlen(others) + 1;
    char *hex = allocate(2 * (start.size + size) + rest);
    hex_encode(start.bytes, start.size, hex);
    hex_encode(coinbase, size, &hex[2 * start.size]);
    memcpy(&hex[2 * (start.size + size)], others, rest);
    return hex;
}

// Once it has run past the end, it gives zeros and stays there.
struct coinbase_cursor {
    const uint8_t *next;
    size_t left;
};

static const uint8_t *take(struct coinbase_cursor *cursor, uint64_t size) {
    if (size > cursor->left) {
        cursor->left = 0;
        return NULL;
    }
    cursor->left -= size;
    cursor->next += size;
    return cursor->next - size;
}

static uint64_t take_number(struct coinbase_cursor *cursor, size_t size) {
    const uint8_t *bytes = take(cursor, size);
    uint64_t number = 0;
    while (bytes && size-- > 0)
        number = number << 8 | bytes[size];
    return number;
}

static uint64_t take_count(struct coinbase_cursor *cursor) {
    uint64_t first = take_number(cursor, 1);
    return first < TWO_BYTE_COUNT ? first : take_number(cursor, 2UL << (first - TWO_BYTE_COUNT));
}

bool coinbase_recognise(const uint8_t *block, size_t size, const uint8_t *tag, size_t tag_size,
                        const struct script *payout, uint64_t *value) {
    struct coinbase_cursor cursor = {block, size};
    take(&cursor, HEADER_SIZE);
    take_count(&cursor);
    take(&cursor, 4);
    if (take_count(&cursor) == 0) // The node has added a witness: its flag, and then the inputs.
        take(&cursor, 2);
    take(&cursor, OUTPOINT_SIZE);
    uint64_t script_size = take_count(&cursor);
    const uint8_t *script = take(&cursor, script_size);
    take(&cursor, 4);
    take_count(&cursor);
    *value = take_number(&cursor, 8);
    const uint8_t *paid = take_count(&cursor) == payout->size ? take(&cursor, payout->size) : NULL;
    return script && paid && memcmp(paid, payout->bytes, payout->size) == 0 &&
           memmem(script, script_size, tag, tag_size);
}
