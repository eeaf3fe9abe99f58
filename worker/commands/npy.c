#include "worker/commands/npy.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"
#include "common/text.h"

// The magic is followed by two bytes of version, the length of the text, and the text: a Python
// dictionary such as {'descr': '<u8', 'fortran_order': False, 'shape': (16, 3), }.
#define MAGIC "\x93NUMPY"
enum { VERSION_AT = 6, LENGTH_AT = 8 };

// An archive is a ZIP file, which begins with the header of its first member.
#define ZIP_MAGIC "PK\3\4"
enum { ZIP_NAME_LENGTH_AT = 26, ZIP_NAME_AT = 30 };

static bool has_at(const uint8_t *start, size_t size, size_t at, const char *text) {
    return size >= at + strlen(text) && memcmp(start + at, text, strlen(text)) == 0;
}

static size_t load_length(const uint8_t *bytes, size_t size) {
    size_t length = 0;
    while (size-- > 0)
        length = length << 8 | bytes[size];
    return length;
}

// Raw words may begin with ZIP's short magic by chance, so the member's name must fit too.
static bool is_archive(const uint8_t *start, size_t size) {
    if (size < ZIP_NAME_AT || !has_at(start, size, 0, ZIP_MAGIC))
        return false;
    size_t name_end = ZIP_NAME_AT + load_length(start + ZIP_NAME_LENGTH_AT, 2);
    return has_at(start, size, name_end - strlen(".npy"), ".npy");
}

bool npy_recognise(const uint8_t *start, size_t size) {
    return has_at(start, size, 0, MAGIC) || is_archive(start, size);
}

struct npy_parser {
    const char *next;
    struct npy_header *header;
    struct error *error;
};

static bool is_damaged(const struct npy_parser *parser, const char *expected) {
    return fail(parser->error, "has a damaged .npy header: %s is missing", expected);
}

static void skip_space(struct npy_parser *parser) {
    parser->next += strspn(parser->next, " \t\r\n");
}

static bool take(struct npy_parser *parser, const char *token) {
    skip_space(parser);
    bool found = strncmp(parser->next, token, strlen(token)) == 0;
    parser->next += found ? strlen(token) : 0;
    return found;
}

// Cuts a long string short, as no such string is of use.
static bool take_string(struct npy_parser *parser, struct short_text *string) {
    if (!take(parser, "'") && !take(parser, "\""))
        return false;
    const char *end = strchr(parser->next, parser->next[-1]);
    if (!end)
        return false;
    snprintf(string->text, sizeof string->text, "%.*s", (int)(end - parser->next), parser->next);
    text_to_ascii(string->text);
    parser->next = end + 1;
    return true;
}

#define MAKE_ANEW "Make the array with dtype=numpy.uint64"
#define CONVERT "save a.astype(numpy.uint64)"

// `code` is a letter for the kind of value, and for a number its size in bytes: "f8".
static bool refuse_type(const char *code, struct error *error) {
    static const struct {
        char letter;
        bool is_sized;
        const char *name, *advice;
    } kinds[] = {
        {'u', true, "uint", "To widen them, " CONVERT},
        {'i', true, "int", "If none is negative, " CONVERT},
        {'f', true, "float", MAKE_ANEW ", as floats have already rounded any large words"},
        {'c', true, "complex", MAKE_ANEW},
        {'b', false, "bool", "For 0 and 1, " CONVERT},
        {'O', false, "object", "If all are integers from 0 to 2^64 - 1, " CONVERT},
        {'U', false, "str", MAKE_ANEW},
        {'S', false, "bytes", MAKE_ANEW},
        {'V', false, "void", MAKE_ANEW},
        {'M', false, "datetime64", MAKE_ANEW},
        {'m', false, "timedelta64", MAKE_ANEW},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        uint64_t bytes = 0;
        if (*code == kinds[i].letter &&
            (!kinds[i].is_sized || decimal_parse(code + 1, 1, 32, &bytes, error)))
            return fail(error, "holds %s%s values, not uint64 or int64. %s", kinds[i].name,
                        bytes ? decimal_text(8 * bytes).text : "", kinds[i].advice);
    }
    return fail(error, "holds values of type '%s', not uint64 or int64. " MAKE_ANEW, code);
}

static bool take_type(struct npy_parser *parser) {
    struct short_text type;
    if (take(parser, "["))
        return fail(parser->error, "holds structured values, not uint64 or int64. Save its fields "
                                   "as the columns of a plain uint64 array");
    if (!take_string(parser, &type))
        return is_damaged(parser, "the type");
    const char *code = type.text + (*type.text && strchr("<>|=", *type.text));
    parser->header->big_endian = *type.text == '>';
    parser->header->is_signed = *code == 'i';
    return strcmp(code, "u8") == 0 || strcmp(code, "i8") == 0 || refuse_type(code, parser->error);
}

static bool take_order(struct npy_parser *parser) {
    parser->header->fortran_order = take(parser, "True");
    return parser->header->fortran_order || take(parser, "False") ||
           is_damaged(parser, "True or False");
}

static bool take_number(struct npy_parser *parser, uint64_t *number) {
    struct short_text digits;
    skip_space(parser);
    size_t count = strspn(parser->next, "0123456789");
    snprintf(digits.text, sizeof digits.text, "%.*s", (int)count, parser->next);
    parser->next += count;
    take(parser, "L"); // As Python 2 wrote it.
    return count < sizeof digits.text &&
           decimal_parse(digits.text, 0, UINT64_MAX, number, parser->error);
}

static bool take_shape(struct npy_parser *parser) {
    struct npy_header *header = parser->header;
    if (!take(parser, "("))
        return is_damaged(parser, "the shape");
    for (bool more = true; !take(parser, ")"); more = take(parser, ","), header->rank++) {
        uint64_t length;
        if (!more || !take_number(parser, &length))
            return is_damaged(parser, "a size below 2^64, or the shape's end,");
        if (header->rank < NPY_RANK_MAX)
            header->shape[header->rank] = length;
    }
    return true;
}

// Each key comes once, in any order.
static bool take_dictionary(struct npy_parser *parser) {
    struct {
        const char *key;
        bool (*take)(struct npy_parser *parser);
        bool seen;
    } entries[] = {{"descr", take_type}, {"fortran_order", take_order}, {"shape", take_shape}};
    if (!take(parser, "{"))
        return is_damaged(parser, "the dictionary");
    for (size_t taken = 0; taken < COUNT_OF(entries); taken++) {
        struct short_text key;
        if ((taken > 0 && !take(parser, ",")) || !take_string(parser, &key) || !take(parser, ":"))
            return is_damaged(parser, "a key");
        size_t i = 0;
        while (i < COUNT_OF(entries) && strcmp(entries[i].key, key.text) != 0)
            i++;
        if (i == COUNT_OF(entries) || entries[i].seen)
            return fail(parser->error, "has a damaged .npy header: did not expect '%s'", key.text);
        entries[i].seen = true;
        if (!entries[i].take(parser))
            return false;
    }
    take(parser, ",");
    if (!take(parser, "}"))
        return is_damaged(parser, "the dictionary's end");
    skip_space(parser);
    return !*parser->next || is_damaged(parser, "the padding");
}

static bool is_cut_short(struct error *error) {
    return fail(error, "is cut short: it ends within its .npy header");
}

// Of too long a header the start is still read, as it will be a structured type's.
static bool parse_text(const uint8_t *start, size_t size, size_t at, struct npy_header *header,
                       struct error *error) {
    if (header->size > size && size < NPY_HEADER_MAX)
        return is_cut_short(error);
    char text[NPY_HEADER_MAX];
    snprintf(text, sizeof text, "%.*s", (int)(MIN(header->size, size) - at), start + at);
    return take_dictionary(&(struct npy_parser){text, header, error}) &&
           (header->size <= size ||
            fail(error, "has a .npy header of %zu bytes, and the limit is %d", header->size,
                 NPY_HEADER_MAX));
}

bool npy_parse(const uint8_t *start, size_t size, struct npy_header *header, struct error *error) {
    if (is_archive(start, size))
        return fail(error, "is a .npz archive. Save the one matrix with numpy.save(), or take its "
                           ".npy out with unzip");
    if (size < LENGTH_AT)
        return is_cut_short(error);
    unsigned major = start[VERSION_AT], minor = start[VERSION_AT + 1];
    if (major < 1 || major > 3 || minor != 0)
        return fail(error, "is in version %u.%u of the .npy format, and Adit reads 1.0 to 3.0",
                    major, minor);
    size_t length_size = major == 1 ? 2 : 4, text_at = LENGTH_AT + length_size;
    if (size < text_at)
        return is_cut_short(error);
    *header = (struct npy_header){text_at + load_length(start + LENGTH_AT, length_size),
                                  .shape = {1, 1, 1}};
    return parse_text(start, size, text_at, header, error) &&
           ((header->rank >= 1 && header->rank <= NPY_RANK_MAX) ||
            fail(error, "has %zu dimensions. Reshape the array to (rows, columns)", header->rank));
}

struct npy_list npy_list(const struct npy_header *header, const uint64_t numbers[NPY_RANK_MAX]) {
    struct npy_list list = {""};
    for (size_t i = 0; i < MIN(header->rank, NPY_RANK_MAX); i++) {
        size_t used = strlen(list.text);
        snprintf(list.text + used, sizeof list.text - used, "%s%" PRIu64, i ? ", " : "",
                 numbers[i]);
    }
    return list;
}

// The index in the array of the word at this position in the file.
static struct npy_list index_of(const struct npy_header *header, uint64_t position) {
    uint64_t index[NPY_RANK_MAX];
    for (size_t i = 0; i < NPY_RANK_MAX; i++) {
        size_t axis = header->fortran_order ? i : NPY_RANK_MAX - 1 - i;
        index[axis] = position % header->shape[axis];
        position /= header->shape[axis];
    }
    return npy_list(header, index);
}

// -1 may stand for p - 1 or for 2^64 - 1, and those give different roots.
bool npy_take_words(const struct npy_header *header, uint64_t *words, uint64_t count,
                    struct error *error) {
    for (uint64_t i = 0; header->big_endian && i < count; i++)
        words[i] = be64toh(words[i]);
    for (uint64_t i = 0; header->is_signed && i < count; i++)
        if ((int64_t)words[i] < 0)
            return fail(error,
                        "has a negative value: %" PRId64 " at [%s]. To take the bits as they are, "
                        "%s. For the values modulo p, save "
                        "(a.astype(object) %% (2**64 - 2**32 + 1)).astype(numpy.uint64)",
                        (int64_t)words[i], index_of(header, i).text, CONVERT);
    return true;
}
