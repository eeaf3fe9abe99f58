#include "server/pool/spans.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"

static void insert(struct spans *spans, size_t index, struct span span) {
    spans->open = reserve(spans->open, &spans->capacity, spans->count + 1, sizeof span);
    memmove(&spans->open[index + 1], &spans->open[index], (spans->count - index) * sizeof span);
    spans->open[index] = span;
    spans->count++;
}

// Splits any span that straddles `offset`, and returns the index of the first span at or after it.
static size_t split_at(struct spans *spans, uint64_t offset) {
    size_t index = 0;
    while (index < spans->count && spans->open[index].past <= offset)
        index++;
    if (index == spans->count || spans->open[index].first >= offset)
        return index;
    struct span upper = spans->open[index];
    upper.first = spans->open[index].past = offset;
    insert(spans, index + 1, upper);
    return index + 1;
}

void spans_init(struct spans *spans, struct job_progress progress, int64_t deadline) {
    *spans = (struct spans){
        .bound = progress.bound,
        .leased = progress.leased,
        .searched = progress.searched,
    };
    if (progress.settled < progress.leased)
        insert(spans, 0, (struct span){progress.settled, progress.leased, {.deadline = deadline}});
}

void spans_destroy(struct spans *spans) {
    free(spans->open);
}

struct job_progress spans_progress(const struct spans *spans) {
    uint64_t settled = spans->count ? spans->open[0].first : spans->leased;
    return (struct job_progress){spans->bound, spans->leased, settled, spans->searched};
}

static size_t first_free(const struct spans *spans, int64_t now) {
    size_t index = 0;
    while (index < spans->count && spans->open[index].hold.deadline > now)
        index++;
    return index;
}

bool spans_any_free(const struct spans *spans, int64_t now) {
    return spans->leased < spans->bound || first_free(spans, now) < spans->count;
}

bool spans_held_by(const struct spans *spans, int64_t worker, int64_t now) {
    for (size_t i = 0; i < spans->count; i++)
        if (spans->open[i].hold.worker == worker && spans->open[i].hold.deadline > now)
            return true;
    return false;
}

uint64_t spans_count_held(const struct spans *spans, int64_t now) {
    uint64_t count = 0;
    for (const struct span *span = spans->open; span < spans->open + spans->count; span++)
        count += span->hold.deadline > now ? span->past - span->first : 0;
    return count;
}

bool spans_finished(const struct spans *spans) {
    return spans->leased == spans->bound && spans->count == 0;
}

struct span spans_take(struct spans *spans, uint64_t most, struct hold hold, int64_t now) {
    size_t index = first_free(spans, now);
    if (index == spans->count) {
        uint64_t first = spans->leased;
        spans->leased += MIN(most, spans->bound - first);
        insert(spans, index, (struct span){.first = first, .past = spans->leased});
    }
    if (most < spans->open[index].past - spans->open[index].first)
        split_at(spans, spans->open[index].first + most);
    spans->open[index].hold = hold;
    return spans->open[index];
}

void spans_finish(struct spans *spans, uint64_t first, uint64_t past) {
    size_t from = split_at(spans, first), to = split_at(spans, past);
    if (from == to)
        return;
    for (size_t i = from; i < to; i++)
        spans->searched += spans->open[i].past - spans->open[i].first;
    memmove(&spans->open[from], &spans->open[to], (spans->count - to) * sizeof *spans->open);
    spans->count -= to - from;
}

void spans_renew(struct spans *spans, struct span span, int64_t now) {
    size_t from = split_at(spans, span.first), to = split_at(spans, span.past);
    for (size_t i = from; i < to; i++) {
        struct hold *hold = &spans->open[i].hold;
        if (hold->lease == span.hold.lease || hold->lease == 0 || hold->deadline <= now)
            *hold = span.hold;
    }
}

void spans_cut(struct spans *spans, uint64_t bound) {
    spans->count = split_at(spans, bound);
    spans->bound = MIN(spans->bound, bound);
    spans->leased = MIN(spans->leased, bound);
}
