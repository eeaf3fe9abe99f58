#include "merkle/sponges.h"

#include <string.h>
#include <sys/param.h>

enum { WORD = sizeof(uint64_t) };

struct merkle_sponges merkle_states(uint64_t *states, uint64_t count) {
    return (struct merkle_sponges){
        .words = states,
        .count = count,
        .kind = MERKLE_STATES,
        .sponge_step = RPX_WIDTH,
        .word_step = 1,
        .row_words = RPX_RATE,
        .length = RPX_RATE,
        .level = states,
    };
}

struct merkle_sponges merkle_slice(const struct merkle_sponges *sponges, uint64_t first,
                                   uint64_t most) {
    struct merkle_sponges slice = *sponges;
    slice.words = (const char *)sponges->words + first * sponges->sponge_step * WORD;
    slice.first += first;
    slice.count = MIN(most, sponges->count - first);
    return slice;
}

size_t merkle_pack(struct merkle_sponges *sponges, uint64_t *buffer,
                   struct merkle_copy copies[MERKLE_PACK_COPIES]) {
    bool by_columns = sponges->sponge_step == 1;
    uint64_t *step = by_columns ? &sponges->word_step : &sponges->sponge_step;
    size_t width = by_columns ? sponges->count : sponges->row_words;
    size_t lines = by_columns ? sponges->row_words : sponges->count;
    size_t rows = sponges->length / sponges->row_words;
    for (size_t row = 0; row < rows; row++)
        copies[row] = (struct merkle_copy){
            .to = buffer + row * lines * width,
            .from = (const char *)sponges->words + row * sponges->row_step * WORD,
            .width = width * WORD,
            .pitch = *step * WORD,
            .lines = lines,
        };
    sponges->words = buffer;
    sponges->row_step = lines * width;
    *step = width;
    return rows;
}

void merkle_copy_part(const struct merkle_copy *copy, size_t first, size_t most) {
    size_t end = first + MIN(most, copy->lines * copy->width - first);
    for (size_t line = first / copy->width; first < end; line++) {
        size_t offset = first - line * copy->width, bytes = MIN(copy->width - offset, end - first);
        memcpy((char *)copy->to + first, (const char *)copy->from + line * copy->pitch + offset,
               bytes);
        first += bytes;
    }
}
