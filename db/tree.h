// The Merkle tree of the shares that a statement pays for.
//
// A statement can pay for millions, and claims wait for each write. So a tree grows a twig at a
// time, and goes on from the last after a restart. Its shares are kept until it is whole.
#pragma once

#include "db/twig.h"

// Begins the tree of a statement that has just been written. That finishes a small one.
void tree_plant(struct db *db, const struct open_block *block);

// Adds a twig to the oldest tree that is not whole. False if there is none.
bool tree_grow(struct db *db);

// How many are not whole.
int64_t tree_count_growing(struct db *db);

enum proving { PROVED, NOT_PAID_FOR, STILL_HASHING, PAST_KEEPING };

// Fails the connection if what is stored does not lead to the root.
enum proving tree_prove(struct db *db, int64_t block, int64_t share, struct proof *proof);

// The blocks, newest first and before `cursor` unless that is 0, whose statements may pay for the
// share. A block of 0 selects all. There is no row if there is no such share, and may be one of 0.
sqlite3_stmt *tree_query_blocks(struct db *db, int64_t share, int64_t block, int64_t cursor);

// Whether the root and all that is stored below it follow from the block's shares, which must all
// be there. A tree that is still growing passes.
bool tree_is_right(struct db *db, const struct open_block *block);
