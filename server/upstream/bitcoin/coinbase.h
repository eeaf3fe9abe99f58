// The coinbase, the Merkle tree and the block of Bitcoin's family. Bytes are in wire order.
#pragma once

#include "server/upstream/header.h"

enum { COINBASE_MARK_SIZE = 16, SCRIPT_MAX = 72 };

struct script {
    uint8_t bytes[SCRIPT_MAX];
    size_t size;
};

// An output with no script is left out.
struct output {
    uint64_t value;
    struct script script;
};

enum { OUTPUT_POOL, OUTPUT_MASTERNODE, OUTPUT_WITNESSES, OUTPUTS };

struct coinbase_terms {
    uint64_t height;
    const uint8_t *mark; // COINBASE_MARK_SIZE bytes, which go in just before the extranonce.
    struct output outputs[OUTPUTS];
};

void sha256_twice(const uint8_t *bytes, size_t size, uint8_t digest[ID_SIZE]);

// The first bytes of a target of at least ID_SIZE, in the header's compact form.
uint32_t coinbase_bits(const uint8_t *target);

// Builds the template's coinbase: the parts before and after the extranonce.
void coinbase_build(struct header_template *header_template, const struct coinbase_terms *terms);

// Takes the ids of the other transactions, fewer than 2^BRANCHES_MAX, and overwrites them.
void coinbase_set_branches(struct header_template *header_template, uint8_t (*ids)[ID_SIZE],
                           size_t count);

// The template's header, with the root that this extranonce gives.
void coinbase_make_header(const struct header_template *header_template, uint64_t extranonce,
                          uint8_t header[HEADER_SIZE]);

// The hex of a block, for the caller to free. `others` is the hex of `count` more transactions.
MUST_USE char *coinbase_make_block(const struct header_template *header_template,
                                   uint64_t extranonce, const uint8_t header[HEADER_SIZE],
                                   size_t count, const char *others);

// Reads a block's first bytes. If its coinbase bears the tag and its first output pays `payout`,
// sets the value of that output and returns true.
MUST_USE bool coinbase_recognise(const uint8_t *block, size_t size, const uint8_t *tag,
                                 size_t tag_size, const struct script *payout, uint64_t *value);
