// Portable Sia and BLAKE-512 against published answers: a few that are kept here, and those of
// sia.json and quark.json in $ADIT_VECTORS where there are such files.
#include "tests/unit/vectors.h"

#include "kernels/blake512/hash.h"
#include "kernels/bytes.h"
#include "kernels/table.h"

enum { HEADER_SIZE = 80 };

// Takes the nonce out of a whole header, and spoils its field.
static void assert_header(const struct algo *algo, const char *text, const char *expected) {
    uint8_t header[HEADER_SIZE], nonce[NONCE_MAX], hash[HASH_MAX];
    parse(text, header, sizeof header);
    for (size_t i = 0; i < algo->nonce_size; i++) {
        nonce[algo->nonce_size - 1 - i] = header[algo->nonce_field + i];
        header[algo->nonce_field + i] ^= 0xa5;
    }
    algo->hash(header, nonce, hash);
    assert_hex(hash, algo->hash_size, expected);
}

static void assert_digest(const char *message, const char *expected) {
    uint8_t bytes[HEADER_SIZE];
    size_t size = strlen(message) / 2;
    parse(message, bytes, size);
    blake512_digest(bytes, size, bytes);
    assert_hex(bytes, 64, expected);
    if (size == HEADER_SIZE)
        assert_header(&blake512_algo, message, expected);
}

// Blocks 0 and 1 of the main network. The second has a nonce of more than 32 bits.
static void sia_gives_the_ids_of_real_blocks(void **state) {
    assert_header(
        &sia_algo,
        "00000000000000000000000000000000000000000000000000000000000000000000000000000000"
        "00007355000000006da748ccf26ccaa6860d1e1d63ce84e63d28407dca523868ab7d9306a5286aa9",
        "25f6e3b9295a61f69fcb956aca9f0076234ecf2e02d399db5448b6e22f26e81c");
    assert_header(
        &sia_algo,
        "25f6e3b9295a61f69fcb956aca9f0076234ecf2e02d399db5448b6e22f26e81cfdfd000000000064"
        "b267735500000000a90b6c0811a6b6485ab8e53174ce820087179cb4e26a5768b79ff787e05b11b0",
        "0000000018492dfe2a1b2da6ca3534a757796573f84f0eb0eb5f88d75cd10f9f");
}

static void blake512_gives_the_sha3_competitions_answers(void **state) {
    assert_digest(
        "871a0d7a5f36c3da1dfce57acd8ab8487c274fad336bc137ebd6ff4658b547c1dcfab65f037aa58f"
        "35ef16aff4abe77ba61f65826f7be681b5b6d5a1ea8085e2ae9cd5cf0991878a311b549a6d6af230",
        "9262d860468ee8d565544a255b800111c55a95ae681bafc694d66bc244921bb8"
        "d1b280e845e5f87ebe9e06da246361a09742563c0978b97d0ec22799e66729f6");
    assert_digest("e926ae8b0af6e53176dbffcc2a6b88c6bd765f939d3d178a9bde9ef3aa131c61"
                  "e31c1e42cdfaf4b4dcde579a37e150efbef5555b4c1cb40439d835a724e2fae7",
                  "ec1270cb5c96df2106a9c4f694ad6dc8d83a8ae1c375b613a447b95e2a09e76d"
                  "1a32c73cae58ef8c6822ad7ba50aabba00f01de11ac3606fabb67fadbb5be530");
}

static void each_known_answer_is_its_algorithms_hash(void **state) {
    const struct algo *algo;
    for (size_t i = 0; (algo = algo_at(i)); i++) {
        uint8_t hash[HASH_MAX];
        algo->hash(algo->known->template_bytes, algo->known->nonce, hash);
        assert_memory_equal(hash, algo->known->hash, algo->hash_size);
    }
}

static void check_block(const cJSON *vector) {
    assert_header(&sia_algo, text_of(vector, "header"),
                  text_of(vector, json_find(vector, "id") ? "id" : "hash"));
}

static void check_edges(const cJSON *edges) {
    uint8_t header[HEADER_SIZE], nonce[8], hash[32], target[32];
    parse(text_of(edges, "header"), header, sizeof header);
    store_be64(nonce, load_le64(&header[sia_algo.nonce_field]));
    sia_algo.hash(header, nonce, hash);
    assert_true(cJSON_GetArraySize(json_find(edges, "cases")) > 0);
    const cJSON *edge;
    cJSON_ArrayForEach (edge, json_find(edges, "cases")) {
        parse(text_of(edge, "target"), target, sizeof target);
        assert_int_equal(algo_solves(&sia_algo, hash, target),
                         cJSON_IsTrue(json_find(edge, "valid")));
    }
}

static void check_scan(const cJSON *scan) {
    uint8_t header[HEADER_SIZE], nonce[8], hash[32], target[32];
    parse(text_of(scan, "header"), header, sizeof header);
    parse(text_of(scan, "target"), target, sizeof target);
    uint64_t number = strtoull(text_of(scan, "first_nonce"), NULL, 10);
    const cJSON *hits = json_find(scan, "hits");
    int found = 0;
    for (int left = json_find(scan, "count")->valueint; left > 0; left--) {
        store_be64(nonce, number);
        sia_algo.hash(header, nonce, hash);
        if (algo_solves(&sia_algo, hash, target)) {
            assert_true(found < cJSON_GetArraySize(hits));
            assert_int_equal(number,
                             strtoull(cJSON_GetArrayItem(hits, found++)->valuestring, NULL, 10));
        }
        number += (uint64_t)json_find(scan, "step")->valueint;
    }
    assert_int_equal(found, cJSON_GetArraySize(hits));
}

static void check_primitive(const cJSON *vector) {
    if (strcmp(text_of(vector, "algorithm"), "blake512") == 0)
        assert_digest(text_of(vector, "message"), text_of(vector, "digest"));
}

// Each stage is a name and an output.
static void check_trace(const cJSON *trace) {
    const char *input = text_of(trace, "header");
    const cJSON *stage;
    cJSON_ArrayForEach (stage, json_find(trace, "stages")) {
        const char *output = stage->child->next->valuestring;
        if (strcmp(stage->child->valuestring, "blake512") == 0)
            assert_digest(input, output);
        input = output;
    }
}

static void every_sia_vector_in_the_file_passes(void **state) {
    cJSON *file = read_vectors("sia.json");
    check_each(file, "blocks", check_block);
    check_each(file, "v2_blocks.vectors", check_block);
    check_each(file, "stratum_a.shares", check_block);
    check_each(file, "stratum_b.shares", check_block);
    check_each(file, "range_scans.vectors", check_scan);
    check_edges(json_find(file, "target_edges"));
    cJSON_Delete(file);
}

static void every_blake512_vector_in_the_file_passes(void **state) {
    cJSON *file = read_vectors("quark.json");
    check_each(file, "primitive_kats.vectors", check_primitive);
    check_each(file, "stage_traces.vectors", check_trace);
    cJSON_Delete(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sia_gives_the_ids_of_real_blocks),
        cmocka_unit_test(blake512_gives_the_sha3_competitions_answers),
        cmocka_unit_test(each_known_answer_is_its_algorithms_hash),
        cmocka_unit_test(every_sia_vector_in_the_file_passes),
        cmocka_unit_test(every_blake512_vector_in_the_file_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
