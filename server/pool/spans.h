// Which nonces of a posted job are still to be searched, and who holds them.
// Offsets count from the job's start; a span runs from `first` to `past` - 1.
#pragma once

#include "db/records.h"

// A span is free once its deadline has passed. After a restart its lease and worker are 0 until
// the holder is heard from.
struct hold {
    uint64_t lease;
    int64_t worker, deadline;
};

struct span {
    uint64_t first, past;
    struct hold hold;
};

struct spans {
    struct span *open; // Given out and not yet searched, ascending.
    size_t count, capacity;
    uint64_t bound, leased, searched; // As in struct job_progress.
};

// All that was leased and is not settled is taken to be held until `deadline`.
void spans_init(struct spans *spans, struct job_progress progress, int64_t deadline);
void spans_destroy(struct spans *spans);
struct job_progress spans_progress(const struct spans *spans);

bool spans_any_free(const struct spans *spans, int64_t now);
bool spans_held_by(const struct spans *spans, int64_t worker, int64_t now);
uint64_t spans_count_held(const struct spans *spans, int64_t now);
bool spans_finished(const struct spans *spans);

// Gives out the lowest free nonces, `most` at most. There must be some.
struct span spans_take(struct spans *spans, uint64_t most, struct hold hold, int64_t now);

// Marks nonces searched. Saying so twice counts once.
void spans_finish(struct spans *spans, uint64_t first, uint64_t past);

// Sets the hold on what is open of this span, unless another lease holds it now.
void spans_renew(struct spans *spans, struct span span, int64_t now);

// No nonce from `bound` on needs searching any more.
void spans_cut(struct spans *spans, uint64_t bound);
