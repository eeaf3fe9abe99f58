// Sia's v2 transactions. A template has each with a Merkle proof for every element of the chain
// that it refers to. A block has them without, and then one proof for all.
#pragma once

#include "server/upstream/sia/multiproof.h"

struct sia_transaction {
    uint8_t *bytes; // As a template has them.
    size_t size;
};

// Writes the transaction as a block has it, and adds its elements to the proof, which then points
// into the transaction's bytes. Only the form is checked. An error's message reads on from the word
// "transaction".
MUST_USE bool sia_transaction_strip(const struct sia_transaction *transaction, FILE *file,
                                    struct multiproof *proof, uint128 *fee, struct error *error);
