// The list of types with which a runtime's metadata begins. Nothing after it is needed.
//
// Each item of a list takes at least a byte, so no loop here outlasts the input.
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "kernels/bytes.h"
#include "server/upstream/quantus/scale.h"

enum { FIRST_VERSION = 14, LAST_VERSION = 16, VARIANTS_MAX = 256 };

struct parser {
    struct scale_reader reader;
    struct scale_registry *registry;
    uint32_t type_count; // As the list announces it.
};

static uint8_t read_byte(struct parser *parser) {
    const uint8_t *byte = scale_take(&parser->reader, 1);
    return byte ? *byte : 0;
}

static bool read_option(struct parser *parser) {
    uint8_t present = read_byte(parser);
    if (present > 1)
        scale_refuse(&parser->reader, "an option is neither absent nor present");
    return present;
}

static struct scale_name read_string(struct parser *parser) {
    uint32_t size = scale_count(&parser->reader);
    const uint8_t *bytes = scale_take(&parser->reader, size);
    return (struct scale_name){bytes, bytes ? size : 0};
}

static void skip_strings(struct parser *parser, uint32_t count) {
    while (count-- > 0 && !parser->reader.fault)
        read_string(parser);
}

static void skip_docs(struct parser *parser) {
    skip_strings(parser, scale_count(&parser->reader));
}

static uint32_t read_id(struct parser *parser) {
    uint32_t id = scale_count(&parser->reader);
    if (id >= parser->type_count)
        scale_refuse(&parser->reader, "a type refers to one that is not listed");
    return id;
}

static struct scale_field read_field(struct parser *parser) {
    struct scale_field field = {0};
    if (read_option(parser))
        field.name = read_string(parser);
    field.type = read_id(parser);
    skip_strings(parser, read_option(parser)); // The type as the source spells it.
    skip_docs(parser);
    return field;
}

static struct scale_field read_tuple_member(struct parser *parser) {
    return (struct scale_field){.type = read_id(parser)};
}

static struct scale_span read_fields(struct parser *parser,
                                     struct scale_field (*read)(struct parser *parser)) {
    struct scale_registry *registry = parser->registry;
    struct scale_span span = {(uint32_t)registry->field_count, scale_count(&parser->reader)};
    for (uint32_t i = 0; i < span.count && !parser->reader.fault; i++) {
        registry->fields = reserve(registry->fields, &registry->field_capacity,
                                   registry->field_count + 1, sizeof *registry->fields);
        registry->fields[registry->field_count++] = read(parser);
    }
    return span;
}

static struct scale_span read_variants(struct parser *parser) {
    struct scale_registry *registry = parser->registry;
    struct scale_span span = {(uint32_t)registry->variant_count, scale_count(&parser->reader)};
    if (span.count > VARIANTS_MAX)
        scale_refuse(&parser->reader, "an enum has more variants than a byte can tell apart");
    for (uint32_t i = 0; i < span.count && !parser->reader.fault; i++) {
        struct scale_variant variant = {.name = read_string(parser)};
        variant.fields = read_fields(parser, read_field);
        variant.index = read_byte(parser);
        skip_docs(parser);
        registry->variants = reserve(registry->variants, &registry->variant_capacity,
                                     registry->variant_count + 1, sizeof variant);
        registry->variants[registry->variant_count++] = variant;
    }
    return span;
}

static void read_path(struct parser *parser, struct scale_type *type) {
    uint32_t length = scale_count(&parser->reader);
    if (length != 2) {
        skip_strings(parser, length);
        return;
    }
    type->module = read_string(parser);
    type->name = read_string(parser);
}

static void skip_parameters(struct parser *parser) {
    for (uint32_t count = scale_count(&parser->reader); count > 0 && !parser->reader.fault;
         count--) {
        read_string(parser);
        if (read_option(parser))
            read_id(parser);
    }
}

static void read_body(struct parser *parser, struct scale_type *type) {
    const uint8_t *length;
    switch (type->kind = read_byte(parser)) {
    case SCALE_STRUCT:
        type->members = read_fields(parser, read_field);
        break;
    case SCALE_ENUM:
        type->members = read_variants(parser);
        break;
    case SCALE_ARRAY:
        length = scale_take(&parser->reader, 4);
        type->length = length ? load_le32(length) : 0;
        type->item = read_id(parser);
        break;
    case SCALE_SEQUENCE:
    case SCALE_COMPACT:
        type->item = read_id(parser);
        break;
    case SCALE_TUPLE:
        type->members = read_fields(parser, read_tuple_member);
        break;
    case SCALE_PRIMITIVE:
        type->primitive = read_byte(parser);
        break;
    case SCALE_BITS:
        read_id(parser);
        read_id(parser);
        break;
    default:
        scale_refuse(&parser->reader, "a type is of no known kind");
    }
}

static void read_type(struct parser *parser) {
    struct scale_registry *registry = parser->registry;
    struct scale_type type = {0};
    if (scale_count(&parser->reader) != registry->type_count)
        scale_refuse(&parser->reader, "the types are not numbered in order");
    read_path(parser, &type);
    skip_parameters(parser);
    read_body(parser, &type);
    skip_docs(parser);
    registry->types =
        reserve(registry->types, &registry->type_capacity, registry->type_count + 1, sizeof type);
    registry->types[registry->type_count++] = type;
}

bool scale_registry_read(struct scale_registry *registry, const uint8_t *metadata, size_t size,
                         struct error *error) {
    *registry = (struct scale_registry){0};
    struct parser parser = {scale_reader(metadata, size), registry};
    const uint8_t *magic = scale_take(&parser.reader, 4);
    if (!magic || memcmp(magic, "meta", 4) != 0)
        return fail(error, "the metadata does not begin as metadata does");
    uint8_t version = read_byte(&parser);
    if (version < FIRST_VERSION || version > LAST_VERSION)
        return fail(error, "the metadata is of version %u, and Adit reads %d to %d", version,
                    FIRST_VERSION, LAST_VERSION);
    parser.type_count = scale_count(&parser.reader);
    while (registry->type_count < parser.type_count && !parser.reader.fault)
        read_type(&parser);
    return !parser.reader.fault ||
           fail(error, "the metadata cannot be read: %s", parser.reader.fault);
}

void scale_registry_destroy(struct scale_registry *registry) {
    free(registry->types);
    free(registry->variants);
    free(registry->fields);
}
