#include "proto/signature.h"

#include <gnutls/crypto.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

// The signature is the first SIGNATURE_SIZE bytes.
static void sign(const uint8_t *bytes, size_t size, const uint8_t *secret, uint8_t digest[32]) {
    require(gnutls_hmac_fast(GNUTLS_MAC_SHA256, secret, POOL_KEY_SIZE, bytes, size, digest) == 0,
            "GnuTLS cannot sign");
}

void signed_encode(const uint8_t *bytes, size_t size, const uint8_t secret[POOL_KEY_SIZE],
                   char *text) {
    uint8_t digest[32];
    sign(bytes, size, secret, digest);
    hex_encode(bytes, size, text);
    hex_encode(digest, SIGNATURE_SIZE, &text[2 * size]);
}

bool signed_decode(const char *text, const uint8_t secret[POOL_KEY_SIZE], uint8_t *bytes,
                   size_t room) {
    uint8_t digest[32];
    size_t size = strlen(text) / 2;
    if (size <= SIGNATURE_SIZE || size > room || strpbrk(text, "ABCDEF") ||
        !hex_parse(text, bytes, size, &(struct error){""}))
        return false;
    size -= SIGNATURE_SIZE;
    sign(bytes, size, secret, digest);
    bool genuine = gnutls_memcmp(&bytes[size], digest, SIGNATURE_SIZE) == 0;
    memset(&bytes[size], 0, room - size);
    return genuine;
}
