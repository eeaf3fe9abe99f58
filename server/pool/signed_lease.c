#include "server/pool/signed_lease.h"

#include <assert.h>

#include "kernels/bytes.h"

enum { SEALED_MAX = (LEASE_ID_MAX - 1) / 2 };

static_assert(sizeof(struct ticket) + SIGNATURE_SIZE + 32 <= SEALED_MAX,
              "any ticket fits in an id");

void ticket_take_header(struct ticket *ticket, const struct minted *minted) {
    ticket->extranonce = minted->extranonce;
    memcpy(ticket->terms.template_bytes, minted->header, TEMPLATE_MAX);
    ticket->terms.range.stride = minted->stride;
}

// One description of the layout serves both directions.
struct codec {
    uint8_t *next;
    bool sealing;
};

static void code_bytes(struct codec *codec, void *bytes, size_t size) {
    memcpy(codec->sealing ? codec->next : bytes, codec->sealing ? bytes : codec->next, size);
    codec->next += size;
}

static uint64_t code_word(struct codec *codec, uint64_t word) {
    if (codec->sealing)
        store_be64(codec->next, word);
    codec->next += 8;
    return load_be64(codec->next - 8);
}

static uint8_t code_byte(struct codec *codec, size_t byte) {
    if (codec->sealing)
        *codec->next = (uint8_t)byte;
    return *codec->next++;
}

static bool code_ticket(struct codec *codec, struct ticket *ticket) {
    struct lease_terms *terms = &ticket->terms;
    if (code_byte(codec, SIGNED_LEASE) != SIGNED_LEASE ||
        !(terms->algo = algo_at(code_byte(codec, terms->algo ? algo_index(terms->algo) : 0))))
        return false;
    terms->exact = code_byte(codec, terms->exact);
    ticket->job = (int64_t)code_word(codec, (uint64_t)ticket->job);
    ticket->serial = code_word(codec, ticket->serial);
    ticket->first = code_word(codec, ticket->first);
    if (terms->algo->nonce_field)
        ticket->extranonce = code_word(codec, ticket->extranonce);
    terms->range.count = code_word(codec, terms->range.count);
    terms->range.stride = code_word(codec, terms->range.stride);
    terms->difficulty = code_word(codec, terms->difficulty);
    code_bytes(codec, terms->template_bytes, terms->algo->template_size);
    code_bytes(codec, terms->range.start, terms->algo->nonce_size);
    code_bytes(codec, terms->target, terms->algo->hash_size);
    code_bytes(codec, ticket->worker, code_byte(codec, strlen(ticket->worker)));
    ticket->stamp.generation = (int64_t)code_word(codec, (uint64_t)ticket->stamp.generation);
    ticket->stamp.run = code_word(codec, ticket->stamp.run);
    ticket->stamp.sequence = (int64_t)code_word(codec, (uint64_t)ticket->stamp.sequence);
    return true;
}

void ticket_seal(const struct ticket *ticket, const uint8_t secret[POOL_KEY_SIZE],
                 char id[LEASE_ID_MAX]) {
    uint8_t bytes[SEALED_MAX];
    struct codec codec = {bytes, true};
    struct ticket copy = *ticket;
    code_ticket(&codec, &copy);
    signed_encode(bytes, (size_t)(codec.next - bytes), secret, id);
}

bool ticket_open(const char *id, const uint8_t secret[POOL_KEY_SIZE], struct ticket *ticket) {
    uint8_t bytes[SEALED_MAX];
    *ticket = (struct ticket){0};
    return signed_decode(id, secret, bytes, sizeof bytes) &&
           code_ticket(&(struct codec){bytes, false}, ticket);
}
