// Block headers of 80 bytes, as Bitcoin's family and Sia have them. Their nonces are too few to
// share out, so an upstream makes a header afresh for whoever needs one.
#pragma once

#include "proto/amount.h"
#include "proto/difficulty.h"

enum { HEADER_SIZE = 80, ID_SIZE = 32 };

// Where the fields are. Numbers are little-endian.
enum { BITCOIN_PARENT = 4, BITCOIN_ROOT = 36, BITCOIN_TIME = 68, BITCOIN_BITS = 72 };
enum { BITCOIN_NONCE = 76, SIA_PARENT = 0, SIA_NONCE = 32, SIA_TIME = 40, SIA_ROOT = 48 };

enum header_form { FORM_NONE, FORM_BITCOIN, FORM_SIA };

static inline enum header_form header_form(const struct algo *algo) {
    return algo->nonce_field == BITCOIN_NONCE ? FORM_BITCOIN
           : algo->nonce_field == SIA_NONCE   ? FORM_SIA
                                              : FORM_NONE;
}

static inline const uint8_t *header_parent(const struct algo *algo, const uint8_t *header) {
    return &header[header_form(algo) == FORM_SIA ? SIA_PARENT : BITCOIN_PARENT];
}

bool header_same_parent(const struct algo *algo, const uint8_t *a, const uint8_t *b);

// Joins a template and a nonce into a header.
void header_join(const struct algo *algo, const uint8_t *template_bytes, const uint8_t *nonce,
                 uint8_t header[HEADER_SIZE]);
// The reverse of header_join().
void header_split(const struct algo *algo, const uint8_t header[HEADER_SIZE],
                  uint8_t *template_bytes, uint8_t *nonce);

// The two may not overlap.
void copy_reversed(uint8_t *to, const uint8_t *from, size_t size);

enum { COINBASE_PART_MAX = 256, BRANCHES_MAX = 20 };

// What unique headers are made from. The members after `header` are for Bitcoin's form: the two
// parts of the coinbase, between which go 8 bytes of extranonce, and the coinbase's Merkle branch.
struct header_template {
    uint8_t header[HEADER_SIZE];
    struct coinbase_part {
        uint8_t bytes[COINBASE_PART_MAX];
        size_t size;
    } before, after;
    uint8_t branches[BRANCHES_MAX][ID_SIZE];
    size_t branch_count;
};

// A new chain tip starts a new job. New transactions only revise the job's template, so they make
// no share stale.
struct template_revision {
    uint64_t number; // From 1.
    struct header_template header_template;
    uint128 reward;
    char *body; // The transactions, as their node wants them back. May be NULL.
    size_t transactions;
    uint64_t node_time, earliest; // For minerd: the node's clock, and a header's earliest time.
};
