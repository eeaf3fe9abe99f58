#include "server/pool/ecm/parts.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"
#include "proto/ecm/small_factors.h"

void parts_destroy(struct parts *parts) {
    for (size_t i = 0; i < parts->count; i++)
        mpz_clear(parts->all[i].value);
    free(parts->all);
    *parts = (struct parts){0};
}

struct number_part *parts_add(struct parts *parts, const mpz_t value, uint32_t power,
                              enum primality primality) {
    parts->all = reserve(parts->all, &parts->capacity, parts->count + 1, sizeof *parts->all);
    struct number_part *part = &parts->all[parts->count++];
    *part = (struct number_part){.power = power, .primality = primality};
    mpz_init_set(part->value, value);
    return part;
}

static void add_piece(struct parts *parts, const struct number_part *piece) {
    parts_add(parts, piece->value, piece->power, PRIMALITY_UNTESTED)->done_digits =
        piece->done_digits;
}

// Puts a piece among the parts, or breaks it and a part by their gcd into pieces that wait their
// turn. The product of all powers stays as it was. Returns whether a part has changed.
static bool place(struct parts *parts, struct number_part *piece, struct parts *waiting,
                  mpz_t common) {
    for (struct number_part *part = parts->all; part < parts->all + parts->count; part++) {
        mpz_gcd(common, part->value, piece->value);
        if (mpz_cmp_ui(common, 1) == 0)
            continue;
        struct number_part shared = {{*common},
                                     part->power + piece->power,
                                     .done_digits = MIN(part->done_digits, piece->done_digits)};
        mpz_divexact(piece->value, piece->value, common);
        add_piece(waiting, piece);
        if (mpz_cmp(common, part->value) == 0) {
            bool goes_back = shared.done_digits < part->done_digits;
            part->power = shared.power;
            part->done_digits = shared.done_digits;
            return goes_back;
        }
        mpz_divexact(part->value, part->value, common);
        add_piece(waiting, part);
        add_piece(waiting, &shared);
        mpz_clear(part->value);
        *part = parts->all[--parts->count];
        return true;
    }
    // A curve that hits p gives p^2 if that divides the number, and no gcd would split it.
    piece->power *= small_factors_take_root(piece->value);
    add_piece(parts, piece);
    return false;
}

static int compare_parts(const void *a, const void *b) {
    return mpz_cmp(((const struct number_part *)a)->value, ((const struct number_part *)b)->value);
}

bool parts_refine(struct parts *parts, const mpz_t divisor) {
    struct parts waiting = {0};
    parts_add(&waiting, divisor, 0, PRIMALITY_UNTESTED); // To the power 0, it adds nothing.
    mpz_t common;
    mpz_init(common);
    bool changed = false;
    while (waiting.count > 0) {
        struct number_part piece = waiting.all[--waiting.count];
        if (mpz_cmp_ui(piece.value, 1) > 0)
            changed |= place(parts, &piece, &waiting, common);
        mpz_clear(piece.value);
    }
    mpz_clear(common);
    parts_destroy(&waiting);
    qsort(parts->all, parts->count, sizeof *parts->all, compare_parts);
    return changed;
}

static void refine_by(void *parts, const mpz_t divisor) {
    parts_refine(parts, divisor);
}

void parts_begin(struct parts *parts, const mpz_t number, uint32_t done_digits) {
    parts_add(parts, number, 1, PRIMALITY_UNTESTED);
    small_factors_find(number, refine_by, parts);
    for (struct number_part *part = parts->all; part < parts->all + parts->count; part++) {
        part->primality = number_is_prime(part->value) ? PRIMALITY_PRIME : PRIMALITY_COMPOSITE;
        part->done_digits = done_digits;
    }
}

struct number_part *parts_find(const struct parts *parts, const mpz_t value) {
    for (size_t i = 0; i < parts->count; i++)
        if (mpz_cmp(parts->all[i].value, value) == 0)
            return &parts->all[i];
    return NULL;
}

size_t parts_count(const struct parts *parts, enum primality primality) {
    size_t count = 0;
    for (size_t i = 0; i < parts->count; i++)
        count += parts->all[i].primality == primality;
    return count;
}
