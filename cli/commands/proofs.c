// adit proof and adit verify: getting a share's proofs, and checking them with no server.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/proof.h"

enum { PROOFS_FILE_MAX = 16 << 20 };

// Moves the page's proofs into the list, and warns of each block that has none.
static void take_page(cJSON *page, cJSON *proofs) {
    cJSON *item, *given = cJSON_GetObjectItemCaseSensitive(page, "proofs");
    while ((item = cJSON_DetachItemFromArray(given, 0)))
        cJSON_AddItemToArray(proofs, item);
    cJSON_ArrayForEach (item, json_find(page, "unproved"))
        log_warning("block %s has no proof %s", text_of(item, "block"),
                    strcmp(text_of(item, "cause"), "hashing") == 0
                        ? "yet, as its shares are still being hashed"
                        : "any more, as some of its shares are past keeping");
}

bool fetch_proofs(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    cJSON *file = cJSON_CreateObject(), *proofs = cJSON_AddArrayToObject(file, "proofs"),
          *page = NULL;
    do {
        struct path path = path_of("/v1/proofs/", invocation->operand);
        path_add(&path, "block", options->block);
        path_add(&path, "cursor", text_of(page, "next"));
        cJSON_Delete(page);
        take_page(page = rest_call(options, "GET", path.text, NULL, error), proofs);
    } while (*text_of(page, "next"));
    bool proved = page && (proofs->child || fail(error, "no statement has a proof of that share"));
    if (proved)
        json_print_line(file);
    cJSON_Delete(page);
    cJSON_Delete(file);
    return proved;
}

// Identifies a leaf and its share, to detect a statement that pays twice for one share.
struct credited_share {
    uint8_t root[RPX_NODE_SIZE], hash[HASH_MAX];
    uint64_t leaf;
};

// A root proves only what the pool recorded, so the share's proof of work is checked too.
static bool check_work(const struct proof_entry *entry, uint8_t hash[HASH_MAX],
                       struct error *error) {
    const struct algo *algo;
    if (!algo_parse(entry->algo, &algo, error))
        return false;
    if (entry->work > entry->difficulty)
        return fail(error, "it counts more work than its share's difficulty");
    algo->hash(entry->template_bytes, entry->nonce, hash);
    return algo_solves(algo, hash, difficulty_of(algo, entry->difficulty).target) ||
           fail(error, "its share does not meet its difficulty");
}

static bool check_proof(const cJSON *json, struct credited_share *credited, struct error *error) {
    struct proof proof;
    if (!proof_decode(json, &proof, error))
        return false;
    if (!proof_leads_to_root(&proof))
        return fail(error, "its share and path do not lead to its root");
    memcpy(credited->root, proof.root, RPX_NODE_SIZE);
    credited->leaf = proof.leaf;
    return check_work(&proof.entry, credited->hash, error);
}

static int by_root_and_hash(const void *a, const void *b) {
    return memcmp(a, b, offsetof(struct credited_share, leaf));
}

static bool check_each_is_once(struct credited_share *all, size_t count, struct error *error) {
    qsort(all, count, sizeof *all, by_root_and_hash);
    for (const struct credited_share *one = all; one + 1 < all + count; one++)
        if (by_root_and_hash(one, one + 1) == 0 && one[0].leaf != one[1].leaf)
            return fail(error, "leaves %" PRIu64 " and %" PRIu64 " of one root are the same share",
                        one[0].leaf, one[1].leaf);
    return true;
}

// Checks every proof. If `root` is not NULL, also removes from the list those under other roots.
static bool check_proofs(cJSON *proofs, const uint8_t *root, struct error *error) {
    size_t count = (size_t)cJSON_GetArraySize(proofs);
    if (count == 0)
        return fail(error, "there is no proof in it");
    struct credited_share *all = allocate(count * sizeof *all);
    bool right = true;
    cJSON *item = proofs->child;
    for (size_t i = 0; right && i < count; i++) {
        cJSON *checked = item;
        item = item->next;
        right = check_proof(checked, &all[i], error) ||
                fail(error, "proof %zu is wrong: %s", i + 1, error->message);
        if (root && memcmp(root, all[i].root, RPX_NODE_SIZE) != 0)
            cJSON_Delete(cJSON_DetachItemViaPointer(proofs, checked));
    }
    right = right && check_each_is_once(all, count, error);
    free(all);
    return right && (proofs->child || fail(error, "no proof is under that root"));
}

// The file holds one proof, or an object with a list of them. Returns a list in either case.
static cJSON *read_proofs(const char *path, struct error *error) {
    char *text = allocate(PROOFS_FILE_MAX);
    cJSON *json = NULL;
    bool whole = strcmp(path, "-") == 0
                     ? file_read_stream(stdin, "standard input", text, PROOFS_FILE_MAX, error)
                     : file_read_text(path, text, PROOFS_FILE_MAX, error);
    if (whole && !(json = json_parse(text, strlen(text), error)))
        error_set(error, "%s is no proof: %s", path, error->message);
    free(text);
    if (!json)
        return NULL;
    cJSON *proofs;
    if (cJSON_IsArray(json_find(json, "proofs"))) {
        proofs = cJSON_DetachItemFromObjectCaseSensitive(json, "proofs");
        cJSON_Delete(json);
    } else {
        cJSON_AddItemToArray(proofs = cJSON_CreateArray(), json);
    }
    return proofs;
}

bool verify_proofs(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"SHARE", "share", CELL_TEXT},
        {"ACCOUNT", "account", CELL_TEXT},
        {"WORKER", "worker", CELL_TEXT},
        {"WORK", "work", CELL_NUMBER},
        {"BLOCK", "block", CELL_TEXT},
        {"ROOT", "root", CELL_TEXT},
        {0},
    };
    const struct cli_options *options = invocation->options;
    uint8_t root[RPX_NODE_SIZE];
    if (*options->root && !hex_parse(options->root, root, sizeof root, error))
        return fail(error, "--root %s", error->message);
    cJSON *proofs = read_proofs(invocation->operand, error);
    if (!proofs)
        return false;
    cJSON *verified = cJSON_CreateObject();
    cJSON_AddItemToObject(verified, "proofs", proofs);
    bool right = check_proofs(proofs, *options->root ? root : NULL, error) ||
                 fail(error, "%s: %s", invocation->operand, error->message);
    if (right && options->json)
        json_print_line(verified);
    else if (right)
        table_print(proofs, columns, "");
    if (right)
        fputs(*options->root
                  ? "Proved.\n"
                  : "Proved, if that is the root that the pool published: --root checks it.\n",
              stderr);
    cJSON_Delete(verified);
    return right;
}
