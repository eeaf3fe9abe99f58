#include "server/upstream/header.h"

#include <string.h>

bool header_same_parent(const struct algo *algo, const uint8_t *a, const uint8_t *b) {
    return memcmp(header_parent(algo, a), header_parent(algo, b), ID_SIZE) == 0;
}

void header_join(const struct algo *algo, const uint8_t *template_bytes, const uint8_t *nonce,
                 uint8_t header[HEADER_SIZE]) {
    memcpy(header, template_bytes, HEADER_SIZE);
    copy_reversed(&header[algo->nonce_field], nonce, algo->nonce_size);
}

void header_split(const struct algo *algo, const uint8_t header[HEADER_SIZE],
                  uint8_t *template_bytes, uint8_t *nonce) {
    copy_reversed(nonce, &header[algo->nonce_field], algo->nonce_size);
    memcpy(template_bytes, header, HEADER_SIZE);
    memset(&template_bytes[algo->nonce_field], 0, algo->nonce_size);
}

void copy_reversed(uint8_t *to, const uint8_t *from, size_t size) {
    for (size_t i = 0; i < size; i++)
        to[i] = from[size - 1 - i];
}
