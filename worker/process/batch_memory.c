#include "worker/process/batch_memory.h"

#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory_room.h"
#include "worker/state/reservation.h"

enum {
    MEGABYTE = 1000000,
    SPARE_BYTES = 16 * MEGABYTE, // For all the rest of the process.
    RESULT_FRAME_BYTES = 384,    // A result's structs, in memory and as JSON.
};

// An arena for each thread would take 64 MB of addresses at a moment of its own choosing, and
// RLIMIT_DATA would go on counting what is freed there.
void batch_memory_init(void) {
    mallopt(M_ARENA_MAX, 1);
}

// A result is held as numbers. For a checkpoint it is also held in hex, as JSON and as that JSON's
// text, which is copied as it grows. That comes to less than a byte and a half for each bit.
static uint64_t bytes_needed(const struct ecm_engine *engine, const struct curve_batch *batch) {
    struct ecm_bounds bounds = {batch->b1, batch->b2};
    uint64_t results = (uint64_t)batch->curves * (RESULT_FRAME_BYTES + 3 * batch->bits / 2);
    return ecm_batch_host_bytes(engine, bounds, batch->bits, batch->curves) + results + SPARE_BYTES;
}

// Stacks count against a process's own limits, though little of them is ever used. The exponent has
// a thread. So on the CPU has each curve of a wave, and of a self-test.
static uint64_t stack_bytes(struct device *device) {
    enum { SELF_TEST_CURVES = 4 };
    pthread_attr_t defaults;
    size_t size = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &size);
    pthread_attr_destroy(&defaults);
    bool on_cpu = strcmp(device->name, device_name(DEVICE_CPU).text) == 0;
    return size * (on_cpu ? 1 + cpu_threads(device) + SELF_TEST_CURVES : 1);
}

static void explain(struct error *reason, uint64_t b1, uint64_t needed, uint64_t room,
                    const char *remark) {
    error_set(reason,
              "B1 = %" PRIu64 " needs %" PRIu64
              " MB of the host's memory, and the worker has %" PRIu64 " MB%s",
              b1, howmany(needed, MEGABYTE), room / MEGABYTE, remark);
}

enum batch_fit batch_memory_reserve(struct device *device, const struct ecm_engine *engine,
                                    const struct curve_batch *batch, int reservations,
                                    struct error *reason) {
    uint64_t needed = bytes_needed(engine, batch), mapped = needed + stack_bytes(device);
    struct memory_room room = memory_room("");
    if (mapped > room.own) {
        explain(reason, batch->b1, mapped, room.own, " under its ulimit");
        return BATCH_TOO_LARGE;
    }
    if (reservation_take(reservations, needed, room.shared))
        return BATCH_FITS;
    bool crowded = reservation_is_contended(reservations);
    explain(reason, batch->b1, needed, room.shared, crowded ? " to share with other devices" : "");
    return crowded ? BATCH_CROWDED_OUT : BATCH_TOO_LARGE;
}
