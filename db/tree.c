#include "db/tree.h"

#include <inttypes.h>
#include <stdlib.h>

#include "db/sql.h"

struct branch {
    int64_t block;
    int level; // 0 for the root of a subtree.
    int64_t place;
    uint8_t node[RPX_NODE_SIZE];
};

// What is stored of a tree as a whole. If `whole` and `growing` are both false, the block has no
// tree.
struct crown {
    bool whole, growing;
    uint8_t root[RPX_NODE_SIZE];
    int64_t leaves, oldest_kept;
};

static bool read_node(sqlite3_stmt *row, uint8_t node[RPX_NODE_SIZE]) {
    const void *blob = sqlite3_column_blob(row, 0);
    return sqlite3_column_bytes(row, 0) == RPX_NODE_SIZE && memcpy(node, blob, RPX_NODE_SIZE);
}

static struct crown read_crown(struct db *db, int64_t block) {
    struct crown crown = {0};
    for (sqlite3_stmt *row = db_query(db, sql_tree_select, DB_VALUES(DB_INT("block", block)));
         db_next(db, row);) {
        crown.whole = read_node(row, crown.root);
        crown.leaves = sqlite3_column_int64(row, 1);
        crown.growing = sqlite3_column_int(row, 2);
        crown.oldest_kept = sqlite3_column_int64(row, 3);
    }
    return crown;
}

// The cursor's block is 0 if the query has no row.
static struct bud read_bud(struct db *db, sqlite3_stmt *row) {
    struct bud bud = {0};
    while (db_next(db, row))
        bud = (struct bud){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                           sqlite3_column_int64(row, 2), db_amount(db, row, 3)};
    return bud;
}

// Reads the branch's node. A branch that is not stored lies past the last share, so it is empty.
static void read_branch(struct db *db, struct branch *branch) {
    sqlite3_stmt *row =
        db_query(db, sql_branch_select,
                 DB_VALUES(DB_INT("block", branch->block), DB_INT("level", branch->level),
                           DB_INT("place", branch->place)));
    if (!db_next(db, row) || !read_node(row, branch->node))
        twig_empty_node(TWIG_HEIGHT + branch->level, branch->node);
    sqlite3_reset(row);
}

static struct branch sibling_of(struct db *db, const struct branch *branch) {
    struct branch sibling = {branch->block, branch->level, branch->place ^ 1};
    read_branch(db, &sibling);
    return sibling;
}

static struct branch branch_of(const struct twig *twig) {
    struct branch branch = {twig->bud.block, 0, twig->bud.place};
    memcpy(branch.node, twig->nodes[1], RPX_NODE_SIZE);
    return branch;
}

// Moves `branch` up to its parent, if this subtree completes the parent. The last subtree completes
// every node up to the root.
static bool climb(struct db *db, const struct twig *twig, struct branch *branch) {
    bool on_the_right = branch->place % 2;
    if (twig->next.newest ? !on_the_right : branch->place == 0)
        return false;
    struct branch sibling = sibling_of(db, branch);
    rpx_parent(on_the_right ? sibling.node : branch->node,
               on_the_right ? branch->node : sibling.node, branch->node);
    branch->level++;
    branch->place /= 2;
    return true;
}

static int64_t leaves_to_end_of(const struct twig *twig) {
    return twig->bud.place * TWIG_LEAVES + (int64_t)twig->count;
}

// `node` is NULL for a subtree that is not hashed yet. `cursor` is NULL above level 0.
static void store_branch(struct db *db, int64_t block, int level, int64_t place,
                         const uint8_t *node, const struct bud *bud) {
    struct short_text counted = amount_text(bud ? bud->counted : 0);
    db_run(db, sql_branch_upsert,
           DB_VALUES(DB_INT("block", block), DB_INT("level", level), DB_INT("place", place),
                     DB_BLOB("node", node, RPX_NODE_SIZE),
                     DB_INT_IF("newest", bud, bud ? bud->newest : 0),
                     DB_TEXT("counted", bud ? counted.text : NULL)));
}

static void add_twig(struct db *db, struct bud bud) {
    struct twig *twig = twig_grow(db, bud);
    struct branch branch = branch_of(twig);
    do
        store_branch(db, bud.block, branch.level, branch.place, branch.node,
                     branch.level ? NULL : &bud);
    while (climb(db, twig, &branch));
    if (twig->next.newest)
        store_branch(db, bud.block, 0, twig->next.place, NULL, &twig->next);
    else
        db_run(db, sql_tree_finish,
               DB_VALUES(DB_INT("block", bud.block), DB_BLOB("root", branch.node, RPX_NODE_SIZE),
                         DB_INT("leaves", leaves_to_end_of(twig))));
    free(twig);
}

static struct bud first_bud(const struct open_block *block) {
    return (struct bud){.block = block->id, .newest = block->last_share};
}

void tree_plant(struct db *db, const struct open_block *block) {
    add_twig(db, first_bud(block));
}

bool tree_grow(struct db *db) {
    struct bud bud = read_bud(db, db_query(db, sql_subtree_to_hash, NULL));
    if (bud.block)
        add_twig(db, bud);
    return bud.block;
}

int64_t tree_count_growing(struct db *db) {
    return db_integer(db, sql_trees_unfinished, NULL);
}

static struct bud bud_of_share(struct db *db, int64_t block, int64_t share) {
    return read_bud(db, db_query(db, sql_subtree_of_share,
                                 DB_VALUES(DB_INT("block", block), DB_INT("share", share))));
}

static void trace_path(struct db *db, const struct twig *twig, size_t index, int64_t leaves,
                       struct proof *proof) {
    proof->entry = twig->entries[index];
    proof->leaf = (uint64_t)twig->bud.place * TWIG_LEAVES + index;
    proof->depth = 0;
    for (size_t node = ((size_t)1 << twig->height) + index; node > 1; node /= 2)
        memcpy(proof->path[proof->depth++], twig->nodes[node ^ 1], RPX_NODE_SIZE);
    for (struct branch branch = branch_of(twig); (leaves - 1) >> proof->depth > 0;
         branch.level++, branch.place /= 2)
        memcpy(proof->path[proof->depth++], sibling_of(db, &branch).node, RPX_NODE_SIZE);
}

enum proving tree_prove(struct db *db, int64_t block, int64_t share, struct proof *proof) {
    struct crown crown = read_crown(db, block);
    if (!crown.whole)
        return crown.growing ? STILL_HASHING : PAST_KEEPING;
    struct twig *twig = twig_grow(db, bud_of_share(db, block, share));
    size_t index = 0;
    while (index < twig->count && twig->entries[index].share != share)
        index++;
    enum proving proving = index < twig->count ? PROVED : NOT_PAID_FOR;
    if (proving == PROVED) {
        trace_path(db, twig, index, crown.leaves, proof);
        memcpy(proof->root, crown.root, RPX_NODE_SIZE);
    }
    if (proving == PROVED && !proof_leads_to_root(proof)) {
        proving = PAST_KEEPING;
        struct open_block terms;
        if (!ledger_read(db, block, &terms) || terms.first_share >= crown.oldest_kept)
            db_fail(db, "the shares of block %" PRId64 " do not lead to its root: run an audit",
                    block);
    }
    free(twig);
    return proving;
}

sqlite3_stmt *tree_query_blocks(struct db *db, int64_t share, int64_t block, int64_t cursor) {
    return db_query(db, sql_trees_of_share,
                    DB_VALUES(DB_INT("share", share), DB_INT_IF("block", block, block),
                              DB_INT_IF("cursor", cursor, cursor)));
}

static bool is_stored(struct db *db, const struct branch *branch) {
    struct branch stored = *branch;
    read_branch(db, &stored);
    return memcmp(stored.node, branch->node, RPX_NODE_SIZE) == 0;
}

static bool is_stored_bud(struct db *db, struct bud bud) {
    struct short_text counted = amount_text(bud.counted);
    return db_integer(db, sql_audit_subtree,
                      DB_VALUES(DB_INT("block", bud.block), DB_INT("place", bud.place),
                                DB_INT("newest", bud.newest), DB_TEXT("counted", counted.text)));
}

// Each parent is computed from a stored sibling, which an earlier step has checked.
bool tree_is_right(struct db *db, const struct open_block *block) {
    struct crown crown = read_crown(db, block->id);
    if (!crown.whole)
        return crown.growing;
    for (struct bud bud = first_bud(block);;) {
        struct twig *twig = twig_grow(db, bud);
        struct branch branch = branch_of(twig);
        bool right = is_stored_bud(db, bud) && is_stored(db, &branch);
        while (right && climb(db, twig, &branch))
            right = is_stored(db, &branch);
        int64_t leaves = leaves_to_end_of(twig);
        bud = twig->next;
        free(twig);
        if (!right || !bud.newest)
            return right && leaves == crown.leaves &&
                   memcmp(branch.node, crown.root, RPX_NODE_SIZE) == 0;
    }
}
