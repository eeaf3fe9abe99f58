#include "kernels/qpow/header.h"

#include "kernels/bytes.h"
#include "kernels/goldilocks/field.h"
#include "kernels/qpow/poseidon2.h"

enum { RATE = 8 };

struct sponge {
    uint64_t state[POSEIDON2_WIDTH];
    size_t filled;
};

static void absorb(struct sponge *sponge, uint64_t element) {
    sponge->state[sponge->filled] = gl_add(sponge->state[sponge->filled], element);
    if (++sponge->filled == RATE) {
        poseidon2_permute(sponge->state);
        sponge->filled = 0;
    }
}

static void absorb_hash(struct sponge *sponge, const uint8_t hash[32]) {
    for (size_t i = 0; i < 32; i += 8)
        absorb(sponge, load_le64(&hash[i]));
}

void qpow_header_hash(const struct qpow_header *header, uint8_t hash[32]) {
    struct sponge sponge = {0};
    absorb_hash(&sponge, header->parent);
    absorb(&sponge, header->number);
    absorb_hash(&sponge, header->state_root);
    absorb_hash(&sponge, header->extrinsics_root);
    absorb_hash(&sponge, header->zk_tree_root);

    // Bytes end with a 1 and are filled to whole words. So do elements, to a whole block.
    uint8_t digest[QPOW_DIGEST_SIZE + 2] = {[QPOW_DIGEST_SIZE] = 1};
    memcpy(digest, header->digest, QPOW_DIGEST_SIZE);
    for (size_t i = 0; i < sizeof digest; i += 4)
        absorb(&sponge, load_le32(&digest[i]));
    for (absorb(&sponge, 1); sponge.filled;)
        absorb(&sponge, 0);
    for (size_t i = 0; i < 4; i++)
        store_le64(&hash[8 * i], sponge.state[i]);
}
