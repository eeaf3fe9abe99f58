// The device code of BLAKE-512 and Sia, compiled for the host and run one thread at a time.
#include <algorithm>

#include "kernels/blake512/rounds.cuh"
#include "kernels/bytes.h"
#include "kernels/table.h"
#include "tests/unit/testing.h"

namespace {

// A launch of any length and stride that ends at this nonce.
launch launch_ending_at(const algo &hash, uint64_t nonce, uint64_t *seed) {
    launch work = {};
    fill_random(seed, work.template_bytes, hash.template_size);
    work.stride = 1 + (next_random(seed) >> (1 + next_random(seed) % 63));
    uint64_t last =
        next_random(seed) % (std::min<uint64_t>(nonce / work.stride, LAUNCH_MAX - 1) + 1);
    work.count = uint32_t(last + 1);
    store_be64(work.start, (nonce - last * work.stride) << (64 - 8 * hash.nonce_size));
    return work;
}

void assert_digest(const blake512::Digest &words, const uint8_t *expected) {
    for (size_t i = 0; i < 8; i++)
        assert_int_equal(words[i], load_be64(&expected[8 * i]));
}

void blake512_gives_the_digest_of_a_header(void **state) {
    uint64_t seed = 1;
    for (int trial = 0; trial < 2000; trial++) {
        uint8_t nonce[8], expected[64];
        store_be64(nonce, next_edge(&seed));
        launch work = launch_ending_at(blake512_algo, load_be32(nonce), &seed);
        blake512_algo.hash(work.template_bytes, nonce, expected);
        blake512::Digest words;
        blake512::hash_header(blake512_make_plan(&work), work.count - 1, words);
        assert_digest(words, expected);
    }
}

void blake512_gives_the_digest_of_64_bytes(void **state) {
    uint64_t seed = 2;
    for (int trial = 0; trial < 2000; trial++) {
        blake512::Digest words;
        uint8_t bytes[sizeof words];
        for (size_t i = 0; i < 8; i++)
            store_be64(&bytes[8 * i], words[i] = next_edge(&seed));
        blake512_digest(bytes, sizeof bytes, bytes);
        blake512::hash_digest(words);
        assert_digest(words, bytes);
    }
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(blake512_gives_the_digest_of_a_header),
        cmocka_unit_test(blake512_gives_the_digest_of_64_bytes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
