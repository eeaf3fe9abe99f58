#include "server/pool/vardiff.h"

#include <math.h>

#include "common/clock.h"

enum {
    GUESSED_RATE = 20000, // Low, as too many shares show the error sooner than too few.
    FULL_WINDOW = 16,     // A window closes with this many shares,
    DUE_WINDOW = 5,       // or when this many were due. None at all is then a 1 in 148 chance.
    REPORT_WEIGHT = 60,   // A reported speed counts as so many seconds of shares.
    WEIGHT_MAX = 300,
};

static double best_guess(const struct vardiff *vardiff) {
    return vardiff->rate > 0 ? vardiff->rate : GUESSED_RATE;
}

static void open_window(struct vardiff *vardiff, int64_t now) {
    vardiff->opened = now;
    vardiff->shares = 0;
    vardiff->work = 0;
}

static void review(struct vardiff *vardiff, int64_t now) {
    // Claims come in batches, so a very short time understates how long they took.
    double seconds = fmax((double)(now - vardiff->opened) / MICROSECONDS, 0.25);
    double rate = best_guess(vardiff), due = rate * seconds / (double)vardiff->issued;
    if (!vardiff->opened || (vardiff->shares < FULL_WINDOW && due < DUE_WINDOW))
        return;

    bool flood = vardiff->shares >= FULL_WINDOW && vardiff->work > 2.5 * rate * seconds;
    vardiff->settled = vardiff->shares > 0 && !flood;
    vardiff->empty_windows = vardiff->shares ? 0 : vardiff->empty_windows + 1;
    if (!vardiff->settled)
        vardiff->weight = 0;
    if (vardiff->shares)
        rate = (rate * vardiff->weight + vardiff->work) / (vardiff->weight + seconds);
    else
        rate /= pow(8, vardiff->empty_windows);
    vardiff->rate = fmax(rate, 1);
    vardiff->weight = fmin(vardiff->weight + seconds, vardiff->shares ? WEIGHT_MAX : 0);
    open_window(vardiff, now);
}

double vardiff_rate(struct vardiff *vardiff, double reported, int64_t now) {
    // A report is news only when it changes, so a wrong one cannot keep overruling the shares.
    if (reported > 0 && fabs(reported - vardiff->reported) > vardiff->reported / 4)
        *vardiff =
            (struct vardiff){.rate = reported, .weight = REPORT_WEIGHT, .reported = reported};
    review(vardiff, now);
    return best_guess(vardiff);
}

void vardiff_issue(struct vardiff *vardiff, uint64_t difficulty, int64_t now) {
    vardiff->issued = difficulty;
    if (!vardiff->opened)
        open_window(vardiff, now);
}

void vardiff_credit(struct vardiff *vardiff, uint64_t difficulty, uint64_t shares, int64_t now) {
    vardiff->shares += shares;
    vardiff->work += (double)difficulty * (double)shares;
    review(vardiff, now);
}

void vardiff_rest(struct vardiff *vardiff) {
    open_window(vardiff, 0);
}
