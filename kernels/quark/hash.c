// Quark: nine hashes in a chain, three of them chosen by a bit of their input.
#include "kernels/quark/hash.h"

#include "kernels/blake512/hash.h"
#include "kernels/bytes.h"
#include "kernels/quark/bmw.h"
#include "kernels/quark/groestl.h"
#include "kernels/quark/jh.h"
#include "kernels/quark/keccak.h"
#include "kernels/quark/skein.h"
#include "kernels/table.h"

enum { HEADER_SIZE = 80, NONCE_FIELD = 76, HASH_SIZE = 32 };

static void blake(const uint8_t *input, size_t size, uint64_t words[QUARK_WORDS]) {
    uint8_t digest[8 * QUARK_WORDS];
    blake512_digest(input, size, digest);
    for (size_t i = 0; i < QUARK_WORDS; i++)
        words[i] = load_le64(&digest[8 * i]);
}

static void blake_words(uint64_t words[QUARK_WORDS]) {
    uint8_t input[8 * QUARK_WORDS];
    for (size_t i = 0; i < QUARK_WORDS; i++)
        store_le64(&input[8 * i], words[i]);
    blake(input, sizeof input, words);
}

void quark_apply(enum quark_primitive primitive, uint64_t words[QUARK_WORDS]) {
    static void (*const functions[])(uint64_t *) = {
        [QUARK_BLAKE] = blake_words, [QUARK_BMW] = bmw512,       [QUARK_GROESTL] = groestl512,
        [QUARK_JH] = jh512,          [QUARK_KECCAK] = keccak512, [QUARK_SKEIN] = skein512,
    };
    functions[primitive](words);
}

static void advance(uint64_t words[QUARK_WORDS], int first, int end) {
    for (int stage = first; stage < end; stage++)
        quark_apply(quark_chain[stage][quark_side(words)], words);
}

bool quark_begin(const uint8_t *template_bytes, uint32_t nonce, uint64_t words[QUARK_WORDS]) {
    uint8_t header[HEADER_SIZE];
    memcpy(header, template_bytes, NONCE_FIELD);
    store_le32(&header[NONCE_FIELD], nonce);
    blake(header, sizeof header, words);
    advance(words, 1, QUARK_COSTLY_STAGE);
    return quark_side(words);
}

void quark_finish(uint64_t words[QUARK_WORDS]) {
    advance(words, QUARK_COSTLY_STAGE, QUARK_STAGES);
}

static bool quark_is_costly(const uint8_t *template_bytes, const uint8_t *nonce) {
    uint64_t words[QUARK_WORDS];
    return quark_begin(template_bytes, load_be32(nonce), words);
}

static void quark_hash(const uint8_t *template_bytes, const uint8_t *nonce, uint8_t *hash) {
    uint64_t words[QUARK_WORDS];
    quark_begin(template_bytes, load_be32(nonce), words);
    quark_finish(words);
    for (size_t i = 0; i <= QUARK_TOP_WORD; i++)
        store_be64(&hash[8 * i], words[QUARK_TOP_WORD - i]);
}

// The genesis block of PIVX.
static const struct known_answer pivx_genesis = {
    .template_bytes = {0x01, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
                       0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
                       0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
                       0x9b, 0xc3, 0x6d, 0x2b, 0xa7, 0x4b, 0x96, 0xd5, 0x7b, 0xf9, 0x8b, 0xeb,
                       0xdf, 0x25, 0xd1, 0xdc, 0x29, 0x77, 0xae, 0x77, 0x73, 0x27, 0x3a, 0x10,
                       0x14, 0xe9, 0x8b, 0xf2, 0xe2, 0xf6, 0x2e, 0x1b, 0xbb, 0x2e, 0xac, 0x56,
                       0xf0, 0xff, 0x0f, 0x1e, 0xdf, 0xa6, 0x24, 0x00},
    .nonce = {0x00, 0x24, 0xa6, 0xdf},
    .hash = {0x00, 0x00, 0x04, 0x1e, 0x48, 0x2b, 0x9b, 0x96, 0x91, 0xd9, 0x8e,
             0xef, 0xb4, 0x84, 0x73, 0x40, 0x5c, 0x0b, 0x8e, 0xc3, 0x1b, 0x76,
             0xdf, 0x37, 0x97, 0xc7, 0x4a, 0x78, 0x68, 0x0e, 0xf8, 0x18},
};

const struct algo quark_algo = {
    .name = "quark",
    .template_size = HEADER_SIZE,
    .nonce_size = HEADER_SIZE - NONCE_FIELD,
    .hash_size = HASH_SIZE,
    .target_solves = true,
    .nonce_field = NONCE_FIELD,
    .hash = quark_hash,
    .is_costly = quark_is_costly,
    .known = &pivx_genesis,
};
