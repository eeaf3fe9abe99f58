#include "server/pool/ecm/parts.h"

#include <stdlib.h>

#include "common/memory.h"

void parts_destroy(struct parts *parts) {
    for (size_t i = 0; i < parts->count; i++)
        mpz_clear(parts->all[i].value);
    free(parts->all);
    *parts = (struct parts){0};
}

void parts_add(struct parts *parts, const mpz_t value, uint32_t power, enum primality primality) {
    parts->all = reserve(parts->all, &parts->capacity, parts->count + 1, sizeof *parts->all);
    struct number_part *part = &parts->all[parts->count++];
    *part = (struct number_part){.power = power, .primality = primality};
    mpz_init_set(part->value, value);
}

// A curve that hits p gives p^2 if that divides the number, and no gcd would split it.
static void take_roots(struct number_part *part, mpz_t spare) {
    for (uint32_t degree = 2; mpz_perfect_power_p(part->value); degree++) {
        while (mpz_root(spare, part->value, degree)) {
            mpz_swap(spare, part->value);
            part->power *= degree;
        }
    }
}

void parts_begin(struct parts *parts, const mpz_t number) {
    parts_add(parts, number, 1,
              mpz_perfect_power_p(number) ? PRIMALITY_UNTESTED : PRIMALITY_COMPOSITE);
    mpz_t spare;
    mpz_init(spare);
    take_roots(parts->all, spare);
    mpz_clear(spare);
}

// Puts a piece among the parts, or breaks it and a part by their gcd into pieces that wait their
// turn. The product of all powers stays as it was. Returns whether a part was broken.
static bool place(struct parts *parts, struct number_part *piece, struct parts *waiting,
                  mpz_t common) {
    for (struct number_part *part = parts->all; part < parts->all + parts->count; part++) {
        mpz_gcd(common, part->value, piece->value);
        if (mpz_cmp_ui(common, 1) == 0)
            continue;
        mpz_divexact(piece->value, piece->value, common);
        parts_add(waiting, piece->value, piece->power, PRIMALITY_UNTESTED);
        if (mpz_cmp(common, part->value) == 0) {
            part->power += piece->power;
            return false;
        }
        mpz_divexact(part->value, part->value, common);
        parts_add(waiting, part->value, part->power, PRIMALITY_UNTESTED);
        parts_add(waiting, common, part->power + piece->power, PRIMALITY_UNTESTED);
        mpz_clear(part->value);
        *part = parts->all[--parts->count];
        return true;
    }
    take_roots(piece, common);
    parts_add(parts, piece->value, piece->power, PRIMALITY_UNTESTED);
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
    bool split = false;
    while (waiting.count > 0) {
        struct number_part piece = waiting.all[--waiting.count];
        if (mpz_cmp_ui(piece.value, 1) > 0)
            split |= place(parts, &piece, &waiting, common);
        mpz_clear(piece.value);
    }
    mpz_clear(common);
    parts_destroy(&waiting);
    qsort(parts->all, parts->count, sizeof *parts->all, compare_parts);
    return split;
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
