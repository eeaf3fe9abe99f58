// The device code of BLAKE-512 and Sia, compiled for the host and run one thread at a time.
#include <algorithm>

#include "kernels/blake512/search.cuh"
#include "kernels/bytes.h"
#include "kernels/sia/search.cuh"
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

// Nonces are often next to where a carry turns, such as 0xffffffff.
template <class Arguments>
void assert_top_words(const algo &hash, uint64_t (*top_word)(const Arguments &, uint32_t)) {
    uint64_t seed = 1;
    for (int trial = 0; trial < 2000; trial++) {
        uint8_t nonce[8], expected[HASH_MAX];
        store_be64(nonce, next_edge(&seed));
        launch work = launch_ending_at(hash, load_be64(nonce) >> (64 - 8 * hash.nonce_size), &seed);
        hash.hash(work.template_bytes, nonce, expected);
        assert_int_equal(top_word(Arguments(&work), work.count - 1), load_be64(expected));
    }
}

void the_sia_kernel_gives_the_top_of_the_hash(void **state) {
    assert_top_words(sia_algo, sia::top_word);
}

void each_blake512_kernel_gives_the_top_of_the_hash(void **state) {
    assert_top_words(blake512_algo, blake512::top_word<blake::Turns::DOTS>);
    assert_top_words(blake512_algo, blake512::top_word<blake::Turns::FLOATS>);
}

void the_rounds_for_a_message_in_registers_match_portable_c(void **state) {
    uint64_t seed = 2;
    blake::Words v, expected, m;
    for (int i = 0; i < BLAKE_WORDS; i++) {
        v[i] = expected[i] = next_random(&seed);
        m[i] = next_edge(&seed);
    }
    for (int round = 0; round < BLAKE512_ROUNDS; round++) {
        for (int half = 0; half < BLAKE_HALVES; half++) {
            BLAKE512_HALF(expected, m, round, half);
            blake512::mix_half(v, m, round, half);
        }
        assert_memory_equal(v, expected, sizeof v);
    }
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(the_sia_kernel_gives_the_top_of_the_hash),
        cmocka_unit_test(each_blake512_kernel_gives_the_top_of_the_hash),
        cmocka_unit_test(the_rounds_for_a_message_in_registers_match_portable_c),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
