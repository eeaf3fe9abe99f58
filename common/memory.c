#include "common/memory.h"

#include <stdlib.h>

#include "common/log.h"

void require(bool condition, const char *message) {
    if (!condition) {
        log_error("%s", message);
        abort();
    }
}

static void *checked(void *memory) {
    require(memory, "out of memory");
    return memory;
}

void *allocate(size_t size) {
    return checked(calloc(1, size));
}

void *reserve(void *items, size_t *capacity, size_t count, size_t item_size) {
    if (items && count <= *capacity)
        return items;
    *capacity = count + count / 2 + 4;
    return checked(reallocarray(items, *capacity, item_size));
}
