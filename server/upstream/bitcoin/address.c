#include "server/upstream/bitcoin/address.h"

#include <string.h>

#include "server/upstream/base58.h"

// A byte that names the network and the kind, the hash of a key or a script, and a checksum.
enum { HASH_SIZE = 20, BODY_SIZE = 1 + HASH_SIZE, SIZE = BODY_SIZE + 4 };
enum { MAIN_KEY = 58, MAIN_SCRIPT = 9, TEST_KEY = 119, TEST_SCRIPT = 199 };
enum { OP_DUP = 0x76, OP_EQUAL = 0x87, OP_EQUALVERIFY, OP_HASH160 = 0xa9, OP_CHECKSIG = 0xac };

static bool decode(const char *address, uint8_t bytes[SIZE], struct error *error) {
    enum { LENGTH_MIN = 26, LENGTH_MAX = 35 };
    uint8_t sum[ID_SIZE];
    size_t length = strlen(address);
    if (!base58_decode(address, bytes, SIZE, error))
        return false;
    if (length < LENGTH_MIN || length > LENGTH_MAX)
        return fail(error, "must be a Quark address, of about 34 characters and not %zu", length);
    sha256_twice(bytes, BODY_SIZE, sum);
    return memcmp(sum, &bytes[BODY_SIZE], SIZE - BODY_SIZE) == 0 || fail(error, MISTYPED_WORDS);
}

bool quark_address_check(const char *address, struct error *error) {
    return decode(address, (uint8_t[SIZE]){0}, error);
}

bool quark_address_script(const char *address, struct script *script, struct error *error) {
    uint8_t bytes[SIZE];
    if (!decode(address, bytes, error))
        return false;
    if (bytes[0] == MAIN_KEY || bytes[0] == TEST_KEY) {
        *script = (struct script){
            {OP_DUP, OP_HASH160, HASH_SIZE, [3 + HASH_SIZE] = OP_EQUALVERIFY, OP_CHECKSIG},
            HASH_SIZE + 5};
        memcpy(&script->bytes[3], &bytes[1], HASH_SIZE);
    } else if (bytes[0] == MAIN_SCRIPT || bytes[0] == TEST_SCRIPT) {
        *script =
            (struct script){{OP_HASH160, HASH_SIZE, [2 + HASH_SIZE] = OP_EQUAL}, HASH_SIZE + 3};
        memcpy(&script->bytes[2], &bytes[1], HASH_SIZE);
    } else {
        return fail(error, "is not one of Quark's own, so Adit cannot tell how it is paid");
    }
    return true;
}
