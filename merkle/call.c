#include "merkle/call.h"

#include <stdarg.h>
#include <stdio.h>

enum { PERMUTATIONS_PER_REPORT = 1 << 14 };

void merkle_set_error(struct merkle_call *call, enum adit_merkle_status status, const char *format,
                      ...) {
    call->status = status;
    if (!call->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(call->error->message, sizeof call->error->message, format, arguments);
    va_end(arguments);
}

static bool report(struct merkle_call *call) {
    const struct adit_merkle_options *options = &call->options;
    call->reported = call->done;
    return !options->progress || !options->progress(options->context, call->done, call->total) ||
           merkle_fail(call, CANCELLED, "cancelled after %" PRIu64 " of %" PRIu64 " permutations",
                       call->done, call->total);
}

bool merkle_begin(struct merkle_call *call, uint64_t total) {
    call->total = total;
    return report(call);
}

bool merkle_advance(struct merkle_call *call, uint64_t more) {
    call->done += more;
    bool due = call->done == call->total || call->done - call->reported >= PERMUTATIONS_PER_REPORT;
    return more == 0 || !due || report(call);
}
