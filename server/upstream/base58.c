#include "server/upstream/base58.h"

#include <string.h>

bool base58_decode(const char *text, uint8_t *bytes, size_t size, struct error *error) {
    static const char digits[] = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
    size_t length = strspn(text, digits);
    if (text[length])
        return fail(error, "cannot hold \"%c\", which is its character %zu", text[length],
                    length + 1);
    memset(bytes, 0, size);
    for (; *text; text++) {
        unsigned carry = (unsigned)(strchr(digits, *text) - digits);
        for (size_t i = size; i-- > 0; carry >>= 8)
            bytes[i] = (uint8_t)(carry += 58U * bytes[i]);
    }
    return true;
}
