#include "proto/stamp.h"

#include "kernels/bytes.h"

struct stamp_text stamp_seal(struct stamp stamp, const uint8_t secret[POOL_KEY_SIZE]) {
    uint8_t bytes[STAMP_SIZE] = {SIGNED_STAMP};
    store_be64(&bytes[1], (uint64_t)stamp.generation);
    store_be64(&bytes[9], stamp.run);
    store_be64(&bytes[17], (uint64_t)stamp.sequence);
    struct stamp_text sealed;
    signed_encode(bytes, sizeof bytes, secret, sealed.text);
    return sealed;
}

bool stamp_open(const char *text, const uint8_t secret[POOL_KEY_SIZE], struct stamp *stamp) {
    uint8_t bytes[STAMP_SIZE + SIGNATURE_SIZE];
    if (!signed_decode(text, secret, bytes, sizeof bytes) || bytes[0] != SIGNED_STAMP)
        return false;
    *stamp = (struct stamp){(int64_t)load_be64(&bytes[1]), load_be64(&bytes[9]),
                            (int64_t)load_be64(&bytes[17])};
    return true;
}
