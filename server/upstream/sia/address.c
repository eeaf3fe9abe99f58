#include "server/upstream/sia/address.h"

#include <blake2.h>
#include <string.h>

#include "server/upstream/base58.h"

void sia_address_encode(const uint8_t bytes[ID_SIZE], char address[SIA_ADDRESS_LENGTH + 1]) {
    uint8_t summed[2 * ID_SIZE];
    memcpy(summed, bytes, ID_SIZE);
    blake2b(&summed[ID_SIZE], bytes, NULL, ID_SIZE, ID_SIZE, 0);
    hex_encode(summed, SIA_ADDRESS_LENGTH / 2, address);
}

bool sia_address_check(const char *address, struct error *error) {
    uint8_t bytes[SIA_ADDRESS_LENGTH / 2];
    char right[SIA_ADDRESS_LENGTH + 1];
    if (!hex_parse(address, bytes, sizeof bytes, error))
        return false;
    sia_address_encode(bytes, right);
    return strcasecmp(address, right) == 0 || fail(error, MISTYPED_WORDS);
}
