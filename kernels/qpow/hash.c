// QPoW: one Poseidon2 sponge over a 32-byte header and a 64-byte nonce, squeezed twice.
#include "kernels/qpow/hash.h"

#include "kernels/bytes.h"
#include "kernels/goldilocks/field.h"
#include "kernels/table.h"

const uint64_t qpow_padding[POSEIDON2_WIDTH] = {1, 1};

void qpow_add_words(uint64_t state[POSEIDON2_WIDTH], const uint8_t *bytes, size_t words) {
    for (size_t i = 0; i < words; i++)
        state[i] = gl_add(state[i], load_le32(&bytes[4 * i]));
}

void qpow_midstate(const uint8_t *header, const uint8_t *nonce, uint64_t state[POSEIDON2_WIDTH]) {
    memset(state, 0, POSEIDON2_WIDTH * sizeof *state);
    qpow_add_words(state, header, 8);
    poseidon2_permute(state);
    qpow_add_words(state, nonce, 8);
    poseidon2_permute(state);
}

// All of a pool's leases of one job have the same midstate, which is two fifths of the work.
static void recall_midstate(const uint8_t *header, const uint8_t *nonce,
                            uint64_t state[POSEIDON2_WIDTH]) {
    static _Thread_local struct {
        bool known;
        uint8_t header[32], nonce[32];
        uint64_t state[POSEIDON2_WIDTH];
    } last;
    if (!last.known || memcmp(header, last.header, 32) != 0 || memcmp(nonce, last.nonce, 32) != 0) {
        qpow_midstate(memcpy(last.header, header, 32), memcpy(last.nonce, nonce, 32), last.state);
        last.known = true;
    }
    memcpy(state, last.state, sizeof last.state);
}

static void absorb(const uint8_t *header, const uint8_t *nonce, uint64_t state[POSEIDON2_WIDTH]) {
    recall_midstate(header, nonce, state);
    qpow_add_words(state, &nonce[32], 8);
    poseidon2_permute(state);
    for (size_t i = 0; i < POSEIDON2_WIDTH; i++)
        state[i] = gl_add(state[i], qpow_padding[i]);
}

static uint64_t qpow_head(const uint8_t *header, const uint8_t *nonce) {
    uint64_t state[POSEIDON2_WIDTH];
    absorb(header, nonce, state);
    poseidon2_permute(state);
    return __builtin_bswap64(state[0]);
}

static void qpow_hash(const uint8_t *header, const uint8_t *nonce, uint8_t *hash) {
    uint64_t state[POSEIDON2_WIDTH];
    absorb(header, nonce, state);
    for (size_t squeeze = 0; squeeze < 2; squeeze++) {
        poseidon2_permute(state);
        for (size_t i = 0; i < 4; i++)
            store_le64(&hash[32 * squeeze + 8 * i], state[i]);
    }
}

// Block 1233521 of Quantus's Planck test network.
static const struct known_answer planck_block = {
    .template_bytes = {0x44, 0x6e, 0xfb, 0x28, 0x24, 0x03, 0x3a, 0xc3, 0x70, 0xe4, 0x24,
                       0xd8, 0x99, 0xf8, 0x95, 0xbc, 0x4b, 0x26, 0x4d, 0x5f, 0x2e, 0x31,
                       0x52, 0x66, 0xa6, 0x75, 0x23, 0x2a, 0x74, 0xdf, 0x66, 0x20},
    .nonce = {[48] = 0xd3,
              0x8a,
              0x3b,
              0x58,
              0x3a,
              0xa1,
              0xb1,
              0x56,
              0xd7,
              0xa3,
              0xbc,
              0x40,
              0xf9,
              0x03,
              0x58,
              0xc5},
    .hash = {0x00, 0x00, 0x00, 0xe7, 0xf2, 0x15, 0xd7, 0x56, 0xa1, 0x69, 0x4c, 0x06, 0x1a,
             0x65, 0x6f, 0xb8, 0xe5, 0x17, 0x0c, 0x0f, 0x57, 0x69, 0x9f, 0x53, 0x29, 0x78,
             0xdd, 0xfd, 0x45, 0x22, 0x21, 0x84, 0x3a, 0x2e, 0x90, 0x82, 0x8e, 0x4a, 0x0e,
             0x9d, 0x79, 0xbb, 0x28, 0xd4, 0x7d, 0x2d, 0x15, 0xb9, 0xd4, 0xc8, 0x99, 0xe7,
             0x00, 0x4f, 0xdb, 0xe4, 0x45, 0xbb, 0xfe, 0xe9, 0x67, 0x0e, 0x0b, 0x86},
};

const struct algo qpow_algo = {
    .name = "qpow",
    .template_size = 32,
    .nonce_size = 64,
    .hash_size = 64,
    .hash = qpow_hash,
    .head = qpow_head,
    .known = &planck_block,
};
