// Portable Quark against known answers: a few that are kept here, and the whole file
// $ADIT_VECTORS/quark.json where there is one.
#include "tests/unit/vectors.h"

#include "common/memory.h"
#include "kernels/bytes.h"
#include "kernels/quark/hash.h"
#include "kernels/quark/kernels.h"
#include "kernels/table.h"

enum { HEADER_SIZE = 80, NONCE_FIELD = 76, DIGEST_SIZE = 8 * QUARK_WORDS };

static void spell(uint32_t nonce, uint8_t bytes[4]) {
    nonce = htobe32(nonce);
    memcpy(bytes, &nonce, sizeof nonce);
}

// `branches` has a digit for each of the three branch bits.
static void assert_hash(const uint8_t *header, uint32_t number, const char *branches,
                        const char *expected) {
    uint8_t nonce[4], hash[32];
    char text[2 * sizeof hash + 1];
    spell(number, nonce);
    quark_algo.hash(header, nonce, hash);
    hex_encode(hash, sizeof hash, text);
    assert_string_equal(text, expected);
    assert_int_equal(quark_algo.is_costly(header, nonce), branches[0] == '1');
}

// Computed with sphlib.
static void all_eight_paths_match_the_reference_code(void **state) {
    static const struct {
        uint32_t nonce;
        const char *branches, *hash;
    } answers[] = {
        {0, "000", "8a6b40780a430822a570cc7c0711b197baf326668146289accdca5fd5bca5a83"},
        {2, "001", "f154bf22dfc38de526109c8828daf06088e6fc9c017709819731490b1531d72b"},
        {4, "010", "668912aa1ff5ececbd0a3e9ac9bd6728bd99ccc8f5d82af5f31f2c0a1680b7fb"},
        {6, "011", "676310aee1c37b37ba2dbabf1ec87283bc3763b6672337424c0b427cd9fa175b"},
        {1, "100", "aa83aff70274c6f41abcbecb1b79317fd13a14edcb5077eb4f4e46b54cf5a5a4"},
        {9, "101", "1e0c353038ad29e5dde3af6906155b4fd42c1914e9fc2648badccd854e8756d7"},
        {5, "110", "a2074102bc3adea64ce819ad8606e488be1f0f0d79343475769579862adce923"},
        {18, "111", "1c8adae3adfd578e5c3e975396cca0dc39f9b84a2dd5489905d5a4b666cf95e3"},
    };
    uint8_t header[HEADER_SIZE];
    parse("0100000000000000000000000000000000000000000000000000000000000000000000009bc36d2b"
          "a74b96d57bf98bebdf25d1dc2977ae7773273a1014e98bf2e2f62e1bbb2eac56f0ff0f1effffffff",
          header, sizeof header);
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        assert_hash(header, answers[i].nonce, answers[i].branches, answers[i].hash);
}

static void the_known_answer_is_right_and_not_costly(void **state) {
    const struct known_answer *known = quark_algo.known;
    uint8_t hash[32];
    quark_algo.hash(known->template_bytes, known->nonce, hash);
    assert_memory_equal(hash, known->hash, sizeof hash);
    assert_true(algo_solves(&quark_algo, hash, hash));
    assert_false(quark_algo.is_costly(known->template_bytes, known->nonce));
}

static const cJSON *get(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static uint32_t number_of(const cJSON *object, const char *key) {
    return (uint32_t)cJSON_GetNumberValue(get(object, key));
}

static void parse_words(const char *text, uint64_t words[QUARK_WORDS]) {
    uint8_t bytes[DIGEST_SIZE];
    parse(text, bytes, sizeof bytes);
    for (size_t i = 0; i < QUARK_WORDS; i++)
        words[i] = load_le64(&bytes[8 * i]);
}

static enum quark_primitive primitive_named(const char *name) {
    static const char *const names[] = {
        [QUARK_BLAKE] = "blake512", [QUARK_BMW] = "bmw512",       [QUARK_GROESTL] = "groestl512",
        [QUARK_JH] = "jh512",       [QUARK_KECCAK] = "keccak512", [QUARK_SKEIN] = "skein512",
    };
    for (enum quark_primitive primitive = 0; primitive < COUNT_OF(names); primitive++)
        if (strcmp(name, names[primitive]) == 0)
            return primitive;
    fail_msg("no primitive is named %s", name);
}

static void assert_step(const char *name, uint64_t words[QUARK_WORDS], const char *digest) {
    uint64_t expected[QUARK_WORDS];
    parse_words(digest, expected);
    quark_apply(primitive_named(name), words);
    assert_memory_equal(words, expected, sizeof expected);
}

static void check_primitive(const cJSON *vector) {
    if (number_of(vector, "length_bits") != 8 * DIGEST_SIZE)
        return; // BLAKE-512 of a header is an algorithm of its own.
    uint64_t words[QUARK_WORDS];
    parse_words(text_of(vector, "message"), words);
    assert_step(text_of(vector, "algorithm"), words, text_of(vector, "digest"));
}

static void check_trace(const cJSON *vector) {
    const cJSON *pair = get(vector, "stages")->child;
    uint64_t words[QUARK_WORDS];
    parse_words(pair->child->next->valuestring, words);
    for (int stage = 1; stage < QUARK_STAGES; stage++) {
        pair = pair->next;
        const char *name = pair->child->valuestring;
        assert_int_equal(quark_chain[stage][quark_side(words)], primitive_named(name));
        assert_step(name, words, pair->child->next->valuestring);
    }
}

static void check_block(const cJSON *vector) {
    uint8_t header[HEADER_SIZE];
    parse(text_of(vector, "header"), header, sizeof header);
    assert_hash(header, load_le32(&header[NONCE_FIELD]), text_of(vector, "branches"),
                text_of(vector, "hash_display"));
}

static void check_scan(const cJSON *vector) {
    struct launch launch = {.stride = 1, .count = number_of(vector, "count"), .exact = true};
    parse(text_of(vector, "header"), launch.template_bytes, HEADER_SIZE);
    parse(text_of(vector, "target_display"), launch.target, 32);
    spell(number_of(vector, "first_nonce"), launch.start);
    struct hits hits = {0};
    quark_search_portable(&launch, 0, launch.count, &hits);
    assert_int_equal(hits.count, cJSON_GetArraySize(get(vector, "hits")));
    const uint32_t *index = hits.index;
    const cJSON *hit;
    cJSON_ArrayForEach (hit, get(vector, "hits"))
        assert_int_equal(load_be32(launch.start) + *index++, number_of(hit, "nonce"));
}

static void every_vector_in_the_file_passes(void **state) {
    cJSON *file = read_vectors("quark.json");
    check_each(file, "primitive_kats.vectors", check_primitive);
    check_each(file, "stage_traces.vectors", check_trace);
    check_each(file, "blocks", check_block);
    check_each(file, "range_scans.vectors", check_scan);
    cJSON_Delete(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_eight_paths_match_the_reference_code),
        cmocka_unit_test(the_known_answer_is_right_and_not_costly),
        cmocka_unit_test(every_vector_in_the_file_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
