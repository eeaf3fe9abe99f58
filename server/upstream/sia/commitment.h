// The last field of a v2 header: the root of a Merkle tree, whose first leaf is for the parent's
// chain state and the payee, and whose others are the transactions with their proofs.
#pragma once

#include "server/upstream/daemon/connection.h"
#include "server/upstream/sia/transaction.h"

// From minerd's answer to /api/consensus/tipstate. Trust it only once it has given one of the
// node's own commitments.
MUST_USE bool commitment_first_leaf(const struct rpc_reply *tip, const uint8_t payee[ID_SIZE],
                                    uint8_t leaf[ID_SIZE], struct error *error);

void commitment_root(const uint8_t first_leaf[ID_SIZE], const struct sia_transaction *transactions,
                     size_t count, uint8_t root[ID_SIZE]);
