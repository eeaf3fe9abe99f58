// SCALE, the encoding of a Quantus runtime's metadata and storage. A value carries no lengths or
// names of its own, so it can only be read by its type, which the metadata describes.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

// Its first fault is kept and later reads give zeros, so a caller looks at `fault` once.
struct scale_reader {
    const uint8_t *next;
    size_t left;
    size_t steps; // Values it may still read. Bytes are no bound, as a value can be empty.
    const char *fault;
};

struct scale_reader scale_reader(const uint8_t *bytes, size_t size);
void scale_refuse(struct scale_reader *reader, const char *fault);

// NULL after a fault.
const uint8_t *scale_take(struct scale_reader *reader, size_t size);

// A compact that is a list's length or a type's id.
uint32_t scale_count(struct scale_reader *reader);

// It points into the metadata.
struct scale_name {
    const uint8_t *bytes;
    size_t size;
};

bool scale_name_is(struct scale_name name, const char *text);

enum scale_kind {
    SCALE_STRUCT,
    SCALE_ENUM,
    SCALE_SEQUENCE,
    SCALE_ARRAY,
    SCALE_TUPLE,
    SCALE_PRIMITIVE,
    SCALE_COMPACT,
    SCALE_BITS,
};

enum { SCALE_STRING = 2, SCALE_U128 = 7 }; // Two of the primitives.

// A run of the registry's fields, or of its variants.
struct scale_span {
    uint32_t first, count;
};

struct scale_field {
    struct scale_name name;
    uint32_t type;
};

struct scale_variant {
    struct scale_name name;
    struct scale_span fields;
    uint8_t index;
};

struct scale_type {
    enum scale_kind kind;
    struct scale_name module, name; // Set if its path is just these two.
    struct scale_span members;      // The fields of a struct or a tuple, or an enum's variants.
    uint32_t item;                  // The type in a sequence, an array or a compact.
    uint32_t length;                // Of an array.
    uint8_t primitive;
};

// A runtime's types, by their ids. Every id in it is that of a type.
struct scale_registry {
    struct scale_type *types;
    struct scale_variant *variants;
    struct scale_field *fields;
    size_t type_count, variant_count, field_count;
    size_t type_capacity, variant_capacity, field_capacity;
};

// The metadata must outlive the registry. Destroy the registry whether or not this succeeds.
MUST_USE bool scale_registry_read(struct scale_registry *registry, const uint8_t *metadata,
                                  size_t size, struct error *error);
void scale_registry_destroy(struct scale_registry *registry);

// Reads the byte that begins a value of an enum. NULL after a fault.
const struct scale_variant *scale_variant(const struct scale_registry *registry, uint32_t type,
                                          struct scale_reader *reader);

// Steps over one value.
void scale_skip(const struct scale_registry *registry, uint32_t type, struct scale_reader *reader);
