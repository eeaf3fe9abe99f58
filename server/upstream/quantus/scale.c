// Reading values. metadata.c reads the types that describe them.
#include "server/upstream/quantus/scale.h"

#include <string.h>

enum { DEPTH_MAX = 64, STEPS_A_BYTE = 16, SPARE_STEPS = 1024 };

struct scale_reader scale_reader(const uint8_t *bytes, size_t size) {
    return (struct scale_reader){bytes, size, STEPS_A_BYTE * size + SPARE_STEPS, NULL};
}

void scale_refuse(struct scale_reader *reader, const char *fault) {
    if (!reader->fault)
        reader->fault = fault;
}

const uint8_t *scale_take(struct scale_reader *reader, size_t size) {
    if (size > reader->left)
        scale_refuse(reader, "the bytes end too soon");
    if (reader->fault)
        return NULL;
    reader->left -= size;
    reader->next += size;
    return reader->next - size;
}

// The low two bits of a compact's first byte say how long it is.
static size_t compact_size(const struct scale_reader *reader) {
    unsigned first = reader->left ? *reader->next : 0;
    return first % 4 < 3 ? 1U << first % 4 : 5 + first / 4;
}

uint32_t scale_count(struct scale_reader *reader) {
    size_t size = compact_size(reader);
    if (size > 4)
        scale_refuse(reader, "a count is too large");
    const uint8_t *bytes = scale_take(reader, size);
    uint32_t value = 0;
    while (bytes && size-- > 0)
        value = value << 8 | bytes[size];
    return value / 4;
}

bool scale_name_is(struct scale_name name, const char *text) {
    return name.size == strlen(text) && memcmp(name.bytes, text, name.size) == 0;
}

const struct scale_variant *scale_variant(const struct scale_registry *registry, uint32_t type,
                                          struct scale_reader *reader) {
    struct scale_span variants = registry->types[type].members;
    if (registry->types[type].kind != SCALE_ENUM)
        scale_refuse(reader, "a type is not the enum that it should be");
    const uint8_t *index = scale_take(reader, 1);
    for (uint32_t i = variants.first; index && i < variants.first + variants.count; i++)
        if (registry->variants[i].index == *index)
            return &registry->variants[i];
    scale_refuse(reader, "an enum has no variant of that index");
    return NULL;
}

static void skip_primitive(uint8_t primitive, struct scale_reader *reader) {
    // bool, char, string, six unsigned widths and six signed.
    static const uint8_t sizes[] = {1, 4, 0, 1, 2, 4, 8, 16, 32, 1, 2, 4, 8, 16, 32};
    if (primitive >= sizeof sizes)
        scale_refuse(reader, "a primitive is of no known kind");
    else
        scale_take(reader, primitive == SCALE_STRING ? scale_count(reader) : sizes[primitive]);
}

// NOLINTBEGIN(misc-no-recursion): DEPTH_MAX bounds it.
static void skip(const struct scale_registry *registry, uint32_t id, struct scale_reader *reader,
                 int depth);

static void skip_fields(const struct scale_registry *registry, struct scale_span fields,
                        struct scale_reader *reader, int depth) {
    for (uint32_t i = 0; i < fields.count && !reader->fault; i++)
        skip(registry, registry->fields[fields.first + i].type, reader, depth + 1);
}

static void skip_items(const struct scale_registry *registry, uint32_t item, uint32_t count,
                       struct scale_reader *reader, int depth) {
    for (uint32_t i = 0; i < count && !reader->fault; i++)
        skip(registry, item, reader, depth + 1);
}

static void skip(const struct scale_registry *registry, uint32_t id, struct scale_reader *reader,
                 int depth) {
    if (depth > DEPTH_MAX || reader->steps == 0) {
        scale_refuse(reader, "a value is too deep, or has too many parts");
        return;
    }
    reader->steps--;
    const struct scale_type *type = &registry->types[id], *item = &registry->types[type->item];
    const struct scale_variant *variant;
    switch (type->kind) {
    case SCALE_STRUCT:
    case SCALE_TUPLE:
        skip_fields(registry, type->members, reader, depth);
        break;
    case SCALE_ENUM:
        if ((variant = scale_variant(registry, id, reader)))
            skip_fields(registry, variant->fields, reader, depth);
        break;
    case SCALE_SEQUENCE:
        skip_items(registry, type->item, scale_count(reader), reader, depth);
        break;
    case SCALE_ARRAY:
        skip_items(registry, type->item, type->length, reader, depth);
        break;
    case SCALE_PRIMITIVE:
        skip_primitive(type->primitive, reader);
        break;
    case SCALE_COMPACT:
        if (item->kind != SCALE_TUPLE || item->members.count > 0)
            scale_take(reader, compact_size(reader));
        break;
    case SCALE_BITS:
        scale_refuse(reader, "a value is a sequence of bits, which Adit cannot read");
    }
}
// NOLINTEND(misc-no-recursion)

void scale_skip(const struct scale_registry *registry, uint32_t type, struct scale_reader *reader) {
    skip(registry, type, reader, 0);
}
