#include "server/upstream/sia/commitment.h"

#include <blake2.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"
#include "server/upstream/sia/address.h"
#include "server/upstream/sia/chain.h"
#include "server/upstream/sia/wire.h"

enum { LEAF_PREFIX, NODE_PREFIX };
enum { TREES_MAX = 64, EXACT_BITS = 53 };

static void hash(uint8_t prefix, const void *bytes, size_t size, uint8_t digest[ID_SIZE]) {
    blake2b_state state;
    blake2b_init(&state, ID_SIZE);
    blake2b_update(&state, &prefix, 1);
    blake2b_update(&state, bytes, size);
    blake2b_final(&state, digest, ID_SIZE);
}

// An address has a checksum after its 32 bytes.
static void write_id(struct json_reader *reader, const char *key, size_t size, FILE *file) {
    uint8_t bytes[SIA_ADDRESS_LENGTH / 2] = {0};
    json_hex(reader, key, bytes, size);
    fwrite(bytes, 1, ID_SIZE, file);
}

static uint64_t write_count(struct json_reader *reader, const char *key, FILE *file) {
    uint64_t count = json_whole(reader, key, 0, UINT64_C(1) << EXACT_BITS);
    sia_write_number(file, count);
    return count;
}

static void write_coins(struct json_reader *reader, const char *key, FILE *file) {
    uint128 hastings = 0;
    const char *text = json_string(reader, key);
    if (!reader->failed && !amount_parse(text, &hastings, reader->error))
        json_refuse(reader, key, reader->error->message);
    sia_write_number(file, (uint64_t)hastings);
    sia_write_number(file, (uint64_t)(hastings >> 64));
}

// From decimal to 32 big-endian bytes. Any other text gives a leaf that matches no commitment.
static void write_work(struct json_reader *reader, const char *key, FILE *file) {
    uint8_t bytes[ID_SIZE] = {0};
    for (const char *digit = json_string(reader, key); *digit; digit++) {
        unsigned carry = (unsigned)(*digit - '0');
        for (size_t i = ID_SIZE; i-- > 0; carry >>= 8)
            bytes[i] = (uint8_t)(carry += bytes[i] * 10U);
    }
    fwrite(bytes, 1, ID_SIZE, file);
}

static void write_elements(struct json_reader *reader, FILE *file) {
    struct json_reader fields = {json_object(reader, "elements"), reader->error, reader->failed};
    write_count(&fields, "numLeaves", file);
    const cJSON *trees = json_array(&fields, "trees", TREES_MAX), *tree;
    cJSON_ArrayForEach (tree, trees) {
        uint8_t root[ID_SIZE] = {0};
        if (!cJSON_IsString(tree) ||
            !hex_parse(tree->valuestring, root, ID_SIZE, &(struct error){""}))
            json_refuse(&fields, "trees", "must be hashes");
        fwrite(root, 1, ID_SIZE, file);
    }
    reader->failed = fields.failed;
}

static void write_last_blocks(struct json_reader *reader, FILE *file) {
    struct json_reader index = {json_object(reader, "index"), reader->error, reader->failed};
    uint64_t height = write_count(&index, "height", file);
    write_id(&index, "id", ID_SIZE, file);
    reader->failed = index.failed;
    const cJSON *times = json_array(reader, "prevTimestamps", SIA_TIMES_KEPT);
    for (int i = 0; i < (int)MIN(height + 1, SIA_TIMES_KEPT); i++)
        sia_write_number(file, sia_seconds_of(cJSON_GetArrayItem(times, i)));
}

static bool write_state(const struct rpc_reply *tip, FILE *file, struct error *error) {
    struct json_reader reader = {tip->json, error, false};
    // It is in nanoseconds, which a double may round.
    const char *oak_time = json_find_raw(tip->text, "oakTime", &(size_t){0});
    write_last_blocks(&reader, file);
    write_id(&reader, "depth", ID_SIZE, file);
    write_id(&reader, "childTarget", ID_SIZE, file);
    write_coins(&reader, "siafundTaxRevenue", file);
    sia_write_number(file, oak_time ? (uint64_t)strtoll(oak_time, NULL, 10) : 0);
    write_id(&reader, "oakTarget", ID_SIZE, file);
    write_id(&reader, "foundationSubsidyAddress", SIA_ADDRESS_LENGTH / 2, file);
    write_id(&reader, "foundationManagementAddress", SIA_ADDRESS_LENGTH / 2, file);
    write_work(&reader, "totalWork", file);
    write_work(&reader, "difficulty", file);
    write_work(&reader, "oakWork", file);
    write_elements(&reader, file);
    write_count(&reader, "attestations", file);
    return !reader.failed;
}

bool commitment_first_leaf(const struct rpc_reply *tip, const uint8_t payee[ID_SIZE],
                           uint8_t leaf[ID_SIZE], struct error *error) {
    struct {
        uint8_t purpose[15], version, state[ID_SIZE], payee[ID_SIZE];
    } contents = {"sia/commitment|", 2};
    struct text_buffer buffer;
    bool known = write_state(tip, text_buffer_open(&buffer), error);
    char *state = text_buffer_close(&buffer);
    blake2b(contents.state, state, NULL, ID_SIZE, buffer.size, 0);
    free(state);
    memcpy(contents.payee, payee, ID_SIZE);
    hash(LEAF_PREFIX, &contents, sizeof contents, leaf);
    return known;
}

// Level by level, in place. The odd one at the end of a level goes up as it is.
void commitment_root(const uint8_t first_leaf[ID_SIZE], const struct sia_transaction *transactions,
                     size_t count, uint8_t root[ID_SIZE]) {
    uint8_t(*level)[ID_SIZE] = allocate((count + 1) * ID_SIZE);
    memcpy(level[0], first_leaf, ID_SIZE);
    for (size_t i = 0; i < count; i++)
        hash(LEAF_PREFIX, transactions[i].bytes, transactions[i].size, level[i + 1]);
    for (size_t width = count + 1; width > 1; width = (width + 1) / 2) {
        for (size_t i = 0; i < width / 2; i++)
            hash(NODE_PREFIX, &level[2 * i], 2 * ID_SIZE, level[i]);
        if (width % 2)
            memcpy(level[width / 2], level[width - 1], ID_SIZE);
    }
    memcpy(root, level[0], ID_SIZE);
    free(level);
}
