#include "db/twig.h"

#include <assert.h>
#include <sys/param.h>

#include "common/memory.h"
#include "db/sql.h"
#include "kernels/rpx/nodes.h"

static size_t copy_blob(sqlite3_stmt *row, int column, uint8_t *bytes, size_t most) {
    const void *blob = sqlite3_column_blob(row, column);
    size_t size = MIN((size_t)sqlite3_column_bytes(row, column), most);
    if (size)
        memcpy(bytes, blob, size);
    return size;
}

// Fills the entry from its block and share, except for its work. Returns false if the statement
// does not pay for the share.
static bool read_entry(struct db *db, struct entry *entry) {
    sqlite3_stmt *row =
        db_query(db, sql_tree_entry,
                 DB_VALUES(DB_INT("block", entry->block), DB_INT("share", entry->share)));
    if (!db_next(db, row))
        return false;
    entry->time = sqlite3_column_int64(row, 0);
    entry->difficulty = (uint64_t)sqlite3_column_int64(row, 1);
    COPY_TEXT(entry->algo, db_text(row, 2));
    entry->template_size = copy_blob(row, 3, entry->template_bytes, TEMPLATE_MAX);
    entry->nonce_size = copy_blob(row, 4, entry->nonce, NONCE_MAX);
    COPY_TEXT(entry->account, db_text(row, 5));
    COPY_TEXT(entry->worker, db_text(row, 6));
    sqlite3_reset(row);
    return true;
}

static void read_entries(struct db *db, const struct open_block *block, struct twig *twig) {
    uint128 total = 0;
    for (sqlite3_stmt *sum = db_query(db, sql_tree_work, DB_VALUES(DB_INT("block", block->id)));
         db_next(db, sum);)
        total = db_amount(db, sum, 0);
    sqlite3_stmt *row = ledger_query_shares(db, block, block->first_share - 1, twig->bud.newest);
    while (!twig->next.newest && db_next(db, row)) {
        struct entry entry = {.block = block->id, .share = sqlite3_column_int64(row, 2)};
        if (twig->count == TWIG_LEAVES) {
            twig->next.newest = entry.share;
        } else if (read_entry(db, &entry)) {
            entry.work = (uint64_t)MIN(entry.difficulty, total - twig->next.counted);
            twig->next.counted += entry.work;
            twig->entries[twig->count++] = entry;
        }
    }
    sqlite3_reset(row);
}

static void hash_nodes(struct twig *twig) {
    static_assert(TWIG_LEAVES <= (int)RPX_NODES_MAX, "a twig is hashed in one call");
    uint64_t words[TWIG_LEAVES][ENTRY_WORDS_MAX];
    struct rpx_record records[TWIG_LEAVES];
    for (size_t i = 0; i < twig->count; i++)
        records[i] = (struct rpx_record){words[i], entry_words(&twig->entries[i], words[i])};
    size_t width = (size_t)1 << twig->height;
    rpx_leaves(records, twig->count, &twig->nodes[width]);
    for (; width > 1; width /= 2)
        rpx_parents((const uint8_t *)&twig->nodes[width], width / 2, &twig->nodes[width / 2]);
}

struct twig *twig_grow(struct db *db, struct bud bud) {
    struct twig *twig = allocate(sizeof *twig);
    twig->bud = bud;
    twig->next = (struct bud){bud.block, bud.place + 1, 0, bud.counted};
    struct open_block block;
    if (ledger_read(db, bud.block, &block))
        read_entries(db, &block, twig);
    while ((size_t)1 << twig->height < (bud.place ? TWIG_LEAVES : twig->count))
        twig->height++;
    hash_nodes(twig);
    return twig;
}

void twig_empty_node(int height, uint8_t node[RPX_NODE_SIZE]) {
    memset(node, 0, RPX_NODE_SIZE);
    while (height--)
        rpx_parent(node, node, node);
}
