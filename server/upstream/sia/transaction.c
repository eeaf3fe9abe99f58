// Nothing in a transaction gives its length, so every field must be read to find the proofs.
#include "server/upstream/sia/transaction.h"

#include "common/memory.h"
#include "server/upstream/sia/wire.h"

// The leaf index of an element that an earlier transaction of the same block makes.
#define NO_LEAF_YET UINT64_C(10101010101010101010)

enum { TRANSACTION_VERSION = 2, POLICY_VERSION = 1, HEIGHT_MAX = 63 };

enum {
    ADDRESS_SIZE = 32,
    KEY_SIZE = 32,
    SIGNATURE_SIZE = 64,
    ALGORITHM_NAME_SIZE = 16,
    FILE_SEGMENT_SIZE = 64,
    COIN_OUTPUT_SIZE = SIA_COINS_SIZE + ADDRESS_SIZE,
    FUND_OUTPUT_SIZE = SIA_NUMBER_SIZE + ADDRESS_SIZE,
    // Two sizes, two heights and a revision number; the file's root; and for the renter and the
    // host each an output, an amount, a key and a signature.
    CONTRACT_SIZE = 5 * SIA_NUMBER_SIZE + ID_SIZE +
                    2 * (COIN_OUTPUT_SIZE + SIA_COINS_SIZE + KEY_SIZE + SIGNATURE_SIZE),
    // The new contract, and for each party a last output, what it rolls over and a signature.
    RENEWAL_SIZE = CONTRACT_SIZE + 2 * (COIN_OUTPUT_SIZE + SIA_COINS_SIZE + SIGNATURE_SIZE),
};

enum { BY_HEIGHT = 1, BY_TIME, BY_KEY, BY_HASH, BY_THRESHOLD, BY_HIDDEN_POLICY, BY_V1_CONDITIONS };
enum { RENEWAL, STORAGE_PROOF, EXPIRY };

// The first fault is kept. Later reads give zeros, and every loop ends.
struct sia_decoder {
    const uint8_t *next, *end;
    const uint8_t *unwritten; // All before it is in the file, or was a proof.
    FILE *file;
    struct multiproof *proof;
    uint128 fee;
    const char *fault;
};

static void refuse(struct sia_decoder *reader, const char *fault) {
    reader->fault = reader->fault ? reader->fault : fault;
}

// NULL after a fault.
static const uint8_t *take_items(struct sia_decoder *reader, uint64_t count, size_t item_size) {
    if (count > (size_t)(reader->end - reader->next) / item_size)
        refuse(reader, "is cut short");
    if (reader->fault)
        return NULL;
    const uint8_t *items = reader->next;
    reader->next += count * item_size;
    return items;
}

static const uint8_t *take(struct sia_decoder *reader, size_t size) {
    return take_items(reader, size, 1);
}

static uint8_t read_byte(struct sia_decoder *reader) {
    const uint8_t *byte = take(reader, 1);
    return byte ? *byte : 0;
}

static uint64_t read_number(struct sia_decoder *reader) {
    const uint8_t *bytes = take(reader, SIA_NUMBER_SIZE);
    return bytes ? load_le64(bytes) : 0;
}

static void skip_list(struct sia_decoder *reader, size_t item_size) {
    take_items(reader, read_number(reader), item_size);
}

// Each item takes at least a byte, so a false count ends at the end of the transaction.
static void read_list(struct sia_decoder *reader, void (*read_item)(struct sia_decoder *reader)) {
    for (uint64_t left = read_number(reader); left > 0 && !reader->fault; left--)
        read_item(reader);
}

static void write_up_to(struct sia_decoder *reader, const uint8_t *place) {
    fwrite(reader->unwritten, 1, (size_t)(place - reader->unwritten), reader->file);
}

// A leaf index and a proof, then the element's id and its contents.
static void read_element(struct sia_decoder *reader, size_t contents_size) {
    uint64_t index = read_number(reader);
    const uint8_t *proof_start = reader->next;
    uint64_t height = read_number(reader);
    const uint8_t *siblings = take_items(reader, height, ID_SIZE);
    // An element with no leaf keeps whatever proof it came with, as the commitment covers that.
    if (index != NO_LEAF_YET && height > HEIGHT_MAX) {
        refuse(reader, "has a Merkle proof that is too long");
    } else if (index != NO_LEAF_YET && !reader->fault) {
        multiproof_add(reader->proof, (struct sia_leaf){index, (unsigned)height, siblings});
        write_up_to(reader, proof_start);
        sia_write_number(reader->file, 0);
        reader->unwritten = reader->next;
    }
    take(reader, ID_SIZE + contents_size);
}

static void read_v1_key(struct sia_decoder *reader) {
    take(reader, ALGORITHM_NAME_SIZE);
    skip_list(reader, 1);
}

// Returns how many policies within it follow.
static unsigned read_policy(struct sia_decoder *reader) {
    switch (read_byte(reader)) {
    case BY_HEIGHT:
    case BY_TIME:
        take(reader, SIA_NUMBER_SIZE);
        return 0;
    case BY_KEY:
    case BY_HASH:
    case BY_HIDDEN_POLICY:
        take(reader, ID_SIZE);
        return 0;
    case BY_THRESHOLD:
        take(reader, 1); // How many of them must hold.
        return read_byte(reader);
    case BY_V1_CONDITIONS:
        take(reader, SIA_NUMBER_SIZE); // A height.
        read_list(reader, read_v1_key);
        take(reader, SIA_NUMBER_SIZE); // How many must sign.
        return 0;
    default:
        refuse(reader, "has a spend policy of an unknown kind");
        return 0;
    }
}

// Valid policies nest a thousand deep. Counting those that are still to come takes no stack.
static void read_right_to_spend(struct sia_decoder *reader) {
    if (read_byte(reader) != POLICY_VERSION)
        refuse(reader, "has a spend policy of an unknown version");
    for (uint64_t left = 1; left > 0 && !reader->fault; left--)
        left += read_policy(reader);
    skip_list(reader, SIGNATURE_SIZE);
    skip_list(reader, ID_SIZE); // Preimages.
}

static void read_coin_input(struct sia_decoder *reader) {
    read_element(reader, COIN_OUTPUT_SIZE + SIA_NUMBER_SIZE); // And the height when it matures.
    read_right_to_spend(reader);
}

static void read_coin_output(struct sia_decoder *reader) {
    take(reader, COIN_OUTPUT_SIZE);
}

static void read_fund_input(struct sia_decoder *reader) {
    read_element(reader, FUND_OUTPUT_SIZE + SIA_COINS_SIZE); // And where its claim starts.
    take(reader, ADDRESS_SIZE);                              // Whom the claim pays.
    read_right_to_spend(reader);
}

static void read_fund_output(struct sia_decoder *reader) {
    take(reader, FUND_OUTPUT_SIZE);
}

static void read_contract(struct sia_decoder *reader) {
    take(reader, CONTRACT_SIZE);
}

static void read_revision(struct sia_decoder *reader) {
    read_element(reader, CONTRACT_SIZE);
    read_contract(reader);
}

static void read_resolution(struct sia_decoder *reader) {
    read_element(reader, CONTRACT_SIZE);
    uint8_t kind = read_byte(reader);
    if (kind == RENEWAL) {
        take(reader, RENEWAL_SIZE);
    } else if (kind == STORAGE_PROOF) {
        read_element(reader, SIA_NUMBER_SIZE + ID_SIZE); // The block that chose the segment.
        take(reader, FILE_SEGMENT_SIZE);
        skip_list(reader, ID_SIZE); // A proof within the file, which stays.
    } else if (kind != EXPIRY) {
        refuse(reader, "resolves a contract in an unknown way");
    }
}

static void read_attestation(struct sia_decoder *reader) {
    take(reader, KEY_SIZE);
    skip_list(reader, 1); // A name,
    skip_list(reader, 1); // and its value.
    take(reader, SIGNATURE_SIZE);
}

// A mask has a bit for each field that follows: these lists, and then three others.
static void read_fields(struct sia_decoder *reader) {
    static void (*const lists[])(struct sia_decoder *) = {
        read_coin_input, read_coin_output, read_fund_input, read_fund_output,
        read_contract,   read_revision,    read_resolution, read_attestation,
    };
    enum { ARBITRARY_DATA = COUNT_OF(lists), FOUNDATION_ADDRESS, FEE, FIELD_COUNT };
    uint64_t mask = read_number(reader);
    if (mask >> FIELD_COUNT)
        refuse(reader, "has a field of an unknown kind");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (mask >> i & 1)
            read_list(reader, lists[i]);
    if (mask >> ARBITRARY_DATA & 1)
        skip_list(reader, 1);
    if (mask >> FOUNDATION_ADDRESS & 1)
        take(reader, ADDRESS_SIZE);
    const uint8_t *fee = mask >> FEE & 1 ? take(reader, SIA_COINS_SIZE) : NULL;
    reader->fee = fee ? sia_load_coins(fee) : 0;
}

bool sia_transaction_strip(const struct sia_transaction *transaction, FILE *file,
                           struct multiproof *proof, uint128 *fee, struct error *error) {
    const uint8_t *start = transaction->bytes;
    struct sia_decoder reader = {start, start + transaction->size, start, file, proof};
    if (read_byte(&reader) != TRANSACTION_VERSION)
        refuse(&reader, "is not of version 2");
    read_fields(&reader);
    if (reader.next != reader.end)
        refuse(&reader, "goes on past its last field");
    if (reader.fault)
        return fail(error, "%s, after %td of its %zu bytes", reader.fault, reader.next - start,
                    transaction->size);
    write_up_to(&reader, reader.end);
    *fee = reader.fee;
    return true;
}
