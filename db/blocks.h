// Blocks and their chains, as they are stored. All but the two `store` calls run inside a write.
#pragma once

#include "db/records.h"
#include "db/writer.h"

// Adds a block that the pool has just solved, under these terms. Returns its id.
int64_t block_add(struct db *db, const struct block *block, struct credit_terms terms);

// The same for one that a search has found in its chain. Returns 0, with no change, if it is stored
// already or proves not to be the pool's. Otherwise it is held, and `doubt`, unless empty, is why
// the books are now in doubt.
int64_t block_add_found(struct db *db, const struct block *block, struct block_origin origin,
                        struct credit_terms terms, const char *doubt);

// Brings up to date what the chain says of a block. Returns its id, or 0 if it is not stored.
int64_t block_update(struct db *db, const struct block *block);

struct chain_record chain_load(struct db *db, const char *chain);

// With the decimals that the chain's node has given, if they vary. False if it has yet to.
bool chain_load_coin(struct db *db, const char *chain, struct coin *coin);

// The pool mines the chain on this network.
void store_network(struct writer *writer, const char *chain, const struct network *network);

// Up to this height, every block of the pool's on the chain is stored.
void store_searched_height(struct writer *writer, const char *chain, uint64_t height);
