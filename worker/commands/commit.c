// adit-worker commit: the RPX256 Merkle root of a matrix in a file.
#include <adit/merkle.h>
#include <inttypes.h>

#include "common/clock.h"
#include "common/terminal.h"
#include "worker/commands/commands.h"
#include "worker/commands/matrix_file.h"
#include "worker/options/devices.h"

#define REDRAW_SECONDS 0.1
#define LOG_SECONDS 10.0

struct commit_progress {
    double began, shown;
    int tenths;
};

// On a terminal, one line that is written over. Elsewhere the log gets a line for each tenth.
static int show_progress(void *context, uint64_t done, uint64_t total) {
    struct commit_progress *progress = context;
    double now = clock_steady(), part = (double)done / (double)total;
    bool redraws = terminal_is(stderr) && log_format() == LOG_TEXT;
    bool due = (int)(10 * part) > progress->tenths ||
               now - progress->shown >= (redraws ? REDRAW_SECONDS : LOG_SECONDS);
    if (!due || done == 0 || done == total)
        return 0;
    progress->shown = now;
    progress->tenths = (int)(10 * part);
    char line[64];
    snprintf(line, sizeof line, "%d%% hashed, about %.1f s left%s", (int)(100 * part),
             (now - progress->began) * (1 - part) / part, redraws ? "\n" : "");
    if (redraws)
        terminal_overlay(stderr, line);
    else
        log_info("%s", line);
    return 0;
}

static bool print_root(const struct matrix_file *input, const struct worker_options *options,
                       struct error *error) {
    struct device_list list;
    if (!devices_resolve(options, &list, error))
        return false;
    const struct card *card = devices_first_usable(&list);
    bool on_gpu = card->number != DEVICE_CPU;
    int ordinal = 0;
    if (on_gpu && !card_ordinal(card, &ordinal, error))
        return fail(error, "gpu%d: %s", card->number, error->message);
    struct commit_progress progress = {clock_steady(), clock_steady()};
    struct adit_merkle_options how = {
        .device = on_gpu ? ADIT_MERKLE_GPU : ADIT_MERKLE_CPU,
        .gpu = (uint32_t)ordinal,
        .threads = options->threads,
        .progress = show_progress,
        .context = &progress,
    };
    struct adit_merkle_node root;
    struct adit_merkle_error cause;
    if (adit_merkle_root(&input->matrix, &root, &how, &cause) != ADIT_MERKLE_OK)
        return fail(error, "%s", cause.message);

    char device[16], text[2 * sizeof root + 1];
    snprintf(device, sizeof device, on_gpu ? "gpu%d" : "the CPU", card->number);
    log_info("100%% hashed on %s in %.3f s: %" PRIu64 " %s of %" PRIu64 " word%s", device,
             clock_steady() - progress.began, input->shape.leaves,
             input->shape.leaves > 1 ? "leaves" : "leaf", input->shape.leaf_words,
             input->shape.leaf_words > 1 ? "s" : "");
    hex_encode(root.bytes, sizeof root, text);
    puts(text);
    return true;
}

bool run_commit(const struct invocation *invocation, struct error *error) {
    const struct worker_options *options = invocation->options;
    if (options->devices.count > 1)
        return fail(error, "commit uses one device, and --devices names %zu",
                    options->devices.count);
    struct matrix_file input;
    bool printed = matrix_file_open(&input, invocation->operand, options, error) &&
                   print_root(&input, options, error);
    matrix_file_close(&input);
    return printed;
}
