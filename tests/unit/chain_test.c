// The Quantus chain's headers and addresses.
#include "tests/unit/testing.h"

#include "kernels/table.h"
#include "server/upstream/quantus/chain.h"

// Block 1233521 of the Planck test network, whose seal is QPoW's known answer.
static const char planck_header[] =
    "{\"parentHash\":\"0x16b35db697f9e6c38c75db032431ca0db882c0d2760c5ff3cba1989ef133bff3\","
    "\"number\":\"0x12d271\","
    "\"stateRoot\":\"0xe2240c9a287eedd36558c4f3ceb3127cd596ef12175e0531d01c7b07b2b559f5\","
    "\"extrinsicsRoot\":\"0x2ebadcf147739198b4de8d3a74f352181c4f8233818a1d6d9fcf0552260c22d1\","
    "\"zkTreeRoot\":\"0xad1be08461a945622845df5e7afe593d734792ad8cfe9be18ec4d3e184e386f6\","
    "\"digest\":{\"logs\":["
    "\"0x06706f775f80792cfdaab9d9cfad6f0dcb69e0c2d6eb3f28dcf4bf9791da4635d1031d48e2d7\","
    "\"0x05706f775f0101000000000000000000000000000000000000000000000000000000000000000000"
    "000000000000000000000000000000d38a3b583aa1b156d7a3bc40f90358c5\"]}}";

static bool decode(const char *text, struct chain_header *header) {
    cJSON *json = cJSON_Parse(text);
    bool decoded = chain_header_decode(json, header);
    cJSON_Delete(json);
    return decoded;
}

static void a_real_header_gives_its_hash_its_template_and_its_nonce(void **state) {
    struct chain_header header;
    char hash[65];
    assert_true(decode(planck_header, &header) && header.sealed);
    assert_int_equal(header.height, 1233521);
    hex_encode(header.hash, sizeof header.hash, hash);
    assert_string_equal(hash, "1bb1bf45ad108fa7f1daaf9289cffe7fd2a4686ac0e49fbeac0b9aa92d0802aa");
    assert_memory_equal(header.template_bytes, qpow_algo.known->template_bytes, 32);
    assert_memory_equal(header.nonce, qpow_algo.known->nonce, SEAL_SIZE);
}

static void a_damaged_header_never_passes_for_the_real_one(void **state) {
    struct chain_header real, header;
    assert_true(decode(planck_header, &real));
    for (uint64_t seed = 0, trial = 0; trial < 5000; trial++) {
        char text[sizeof planck_header];
        memcpy(text, planck_header, sizeof text);
        char *at = &text[next_random(&seed) % (sizeof text - 1)];
        *at = *at == '7' ? '8' : '7';
        if (decode(text, &header) && header.sealed)
            assert_memory_not_equal(header.hash, real.hash, sizeof real.hash);
    }
}

static void a_header_names_its_author(void **state) {
    struct chain_header header;
    char author[65];
    assert_true(decode(planck_header, &header) && header.has_author);
    hex_encode(header.author, sizeof header.author, author);
    assert_string_equal(author, "792cfdaab9d9cfad6f0dcb69e0c2d6eb3f28dcf4bf9791da4635d1031d48e2d7");
}

static void every_mistyped_character_of_an_address_is_caught(void **state) {
    char address[] = "qzjccbu7hNZ4JGzkhTp2NGKeSyhueBV5ixD1PdEyZawF8XPZ9";
    struct error error;
    assert_succeeds(chain_check_address(address, &error));
    for (char *at = address; *at; at++) {
        char right = *at;
        for (*at = ' '; *at <= '~'; ++*at)
            assert_int_equal(chain_check_address(address, &error), *at == right);
        *at = right;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_real_header_gives_its_hash_its_template_and_its_nonce),
        cmocka_unit_test(a_damaged_header_never_passes_for_the_real_one),
        cmocka_unit_test(a_header_names_its_author),
        cmocka_unit_test(every_mistyped_character_of_an_address_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
