#include "merkle/sponges.h"

#include <string.h>
#include <sys/param.h>

enum { WORD = sizeof(uint64_t) };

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

void merkle_copy_lines(const struct merkle_copy *copy) {
    for (size_t line = 0; line < copy->lines; line++)
        memcpy((char *)copy->to + line * copy->width, (const char *)copy->from + line * copy->pitch,
               copy->width);
}
