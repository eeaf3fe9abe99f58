#include "worker/supervisor/status_line.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"
#include "common/terminal.h"

struct state {
    const char *words;
    enum colour colour;
    bool has_figures;
};

static struct state state_of(const struct child *child) {
    static const struct state states[] = {
        [IDLE_WAITING] = {"no work", COLOUR_WARNING, true},
        [IDLE_SERVER_AWAY] = {"server away", COLOUR_BAD, true},
        [IDLE_PAUSED] = {"paused", COLOUR_WARNING, true},
        [IDLE_STALE] = {"stale work", COLOUR_WARNING, true},
        [IDLE_TOO_HOT] = {"too hot", COLOUR_BAD, true},
        [IDLE_RESTARTING] = {"restarting", COLOUR_WARNING, true},
        [DOING_START] = {"starting", COLOUR_NONE, false},
        [DOING_TUNE] = {"tuning", COLOUR_NONE, false},
        [DOING_WORK] = {"working", COLOUR_GOOD, true},
        [DOING_FACTOR] = {"factoring", COLOUR_GOOD, true},
        [DOING_NOTHING] = {"no progress", COLOUR_BAD, false},
    };
    if (child->failed)
        return (struct state){"out of service", COLOUR_BAD};
    if (child->stopping)
        return (struct state){"stopping", COLOUR_NONE};
    if (child->state != CHILD_RUNNING)
        return (struct state){child->state == CHILD_STUCK ? "stuck" : "restarting", COLOUR_BAD};
    if (child->pulse->working && child->silence > 2 * GAUGE_SECONDS)
        return states[DOING_NOTHING];
    const struct gauge *gauge = &child->pulse->gauge;
    int doing = gauge->doing;
    bool works = doing == DOING_WORK || doing == DOING_FACTOR;
    return states[works && gauge->cut_off ? IDLE_SERVER_AWAY : doing];
}

const char *panel_state_words(const struct child *child) {
    return state_of(child).words;
}

static void print_line(FILE *out, const struct child *child) {
    const struct gauge *gauge = &child->pulse->gauge;
    struct state state = state_of(child);
    struct paint paint = terminal_paint(stderr, state.colour);
    fprintf(out, "%-5s %s%-11s%s", child->device, paint.on, state.words, paint.off);
    if (state.has_figures) {
        bool factors = gauge->doing == DOING_FACTOR;
        double curves = gauge->curves_per_second;
        if (factors)
            fprintf(out, curves < 100 ? " %.3g curves/s" : " %.0f curves/s", curves);
        else
            fprintf(out, " %10s", hashrate_text(gauge->speed).text);
        fprintf(out, " %5.1f%% busy", 100 * gauge->duty_cycle);
        if (!isnan(gauge->celsius))
            fprintf(out, " %3.0f C", gauge->celsius);
        if (!isnan(gauge->watts))
            fprintf(out, " %4.0f W", gauge->watts);
        if (factors)
            fprintf(out, "  batch %.0f%% done", floor(100 * gauge->batch_done));
        else
            fprintf(out, "  %ju accepted, %ju not", (uintmax_t)gauge->accepted,
                    (uintmax_t)gauge->refused);
    }
    fputc('\n', out);
}

void panel_show(const struct child *children, size_t count) {
    bool shown =
        log_format() == LOG_TEXT && terminal_is(stderr) && tcgetpgrp(STDERR_FILENO) == getpgrp();
    for (size_t i = 0; i < count; i++)
        children[i].pulse->shown = shown;
    if (!shown)
        return;
    struct text_buffer buffer;
    FILE *out = text_buffer_open(&buffer);
    for (size_t i = 0; i < count; i++)
        print_line(out, &children[i]);
    char *lines = text_buffer_close(&buffer);
    terminal_overlay(stderr, lines);
    free(lines);
}
