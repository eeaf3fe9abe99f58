// The Quantus chain's own forms and rules: hashes, headers, rewards and addresses.
#pragma once

#include "proto/amount.h"
#include "proto/json.h"

enum { CHAIN_HASH_SIZE = 32, SEAL_SIZE = 64 };

// The key under which the chain stores how many coins have been issued.
#define ISSUANCE_KEY "0xc2261276cc9d1f8598ea4b6a74b15c2f57c875e4cff74148e4628f264b974c80"

// Byte strings as JSON-RPC has them, after "0x".
MUST_USE bool chain_hex_decode(const cJSON *item, uint8_t *bytes, size_t size);
cJSON *chain_hash_encode(const uint8_t hash[CHAIN_HASH_SIZE]);

struct chain_header {
    uint64_t height;
    uint8_t parent[CHAIN_HASH_SIZE];
    bool sealed;
    uint8_t nonce[SEAL_SIZE];

    // Computed here. They are wrong if the chain has changed how it hashes a header.
    uint8_t hash[CHAIN_HASH_SIZE], template_bytes[CHAIN_HASH_SIZE];
};

MUST_USE bool chain_header_decode(const cJSON *json, struct chain_header *header);

// A block's reward, less its fees, from the coins that were issued before it.
MUST_USE bool chain_reward(const cJSON *issuance, uint64_t emission_divisor, uint128 *reward);

MUST_USE bool chain_check_address(const char *address, struct error *error);
