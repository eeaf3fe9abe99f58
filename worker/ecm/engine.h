// The elliptic curve method on one device, with the curves of GMP-ECM's `-param 3`. The
// CPU and a GPU give the same results. An engine and its batches belong to the device's thread.
#pragma once

#include "kernels/ecm/finish.h"
#include "kernels/ecm/widths.h"
#include "worker/device/device.h"

struct ecm_engine;
struct ecm_batch;

// What the user has asked for.
struct ecm_options {
    const char *cache_dir;       // As tuning_cache.h takes it.
    struct launch_config config; // Naming a kernel, a block or a grid skips tuning.
    bool pauses;                 // The device is to be idle between steps, for --pause-ms.
};

// Whether the device has a kernel that it can run at this width.
bool ecm_can_run(struct device *device, unsigned width);

// Costs nothing until a width is prepared. The device and `cache_dir` must outlast the engine.
struct ecm_engine *ecm_engine_open(struct device *device, struct ecm_options options);

// The engine's batches must have been freed. Takes NULL too.
void ecm_engine_close(struct ecm_engine *engine);

// What a device can do at one width.
struct ecm_capacity {
    // How many fill the device. They run side by side, so fewer take nearly as long.
    uint32_t curves;
    struct launch_config config; // Its speed is in ladder steps (one curve, one bit) a second.
};

// Tunes a width, or loads its tuning from the cache, and runs its self-test. That takes about a
// second at most, and no time when it is asked again.
MUST_USE bool ecm_engine_prepare(struct ecm_engine *engine, unsigned width,
                                 struct ecm_capacity *capacity, struct error *error);

// As ecm_engine_prepare(), but tunes afresh, and fails if the result cannot be cached.
MUST_USE bool ecm_engine_tune(struct ecm_engine *engine, unsigned width,
                              struct ecm_capacity *capacity, struct error *error);

// Runs a prepared width's self-test again, in a few steps' time, even in the middle of a batch. A
// wrong result sets the device's `faulty`.
MUST_USE bool ecm_engine_check(struct ecm_engine *engine, unsigned width, struct error *error);

// About how many curves a second a full device finishes. The exponent has B1 / ln 2 bits.
static inline double ecm_curves_per_second(const struct ecm_capacity *capacity, uint64_t b1) {
    return capacity->config.speed / (1.4427 * (double)b1);
}

// Curves on one odd number above 1, with consecutive sigmas.
struct ecm_run {
    mpz_srcptr n;
    uint32_t first_sigma, count;
};

// About the most of the host's memory that such a batch takes, with a copy of its saved state,
// beyond what the engine holds already. The width must be prepared.
uint64_t ecm_batch_host_bytes(const struct ecm_engine *engine, struct ecm_bounds bounds,
                              unsigned width, uint32_t curves);

// Copies the runs, whose numbers must all have one width, and prepares that width if need be. If
// the curves overfill the device they run in several waves. Fails on anything beyond the limits in
// kernels/ecm/widths.h.
MUST_USE struct ecm_batch *ecm_batch_begin(struct ecm_engine *engine, struct ecm_bounds bounds,
                                           const struct ecm_run *runs, size_t run_count,
                                           struct error *error);

// Takes a step of about 10 ms at most: a wait for the exponent, a launch, or final inversions.
// Unless `pauses` is set, a GPU is left with one more launch to run. Adds to `busy` the seconds
// that the device worked. After a failure the batch can only be freed.
MUST_USE bool ecm_batch_advance(struct ecm_batch *batch, double *busy, struct error *error);

// Whether that failure was only for want of the GPU's memory. The batch can then be saved too.
bool ecm_batch_lacks_memory(const struct ecm_batch *batch);

bool ecm_batch_done(const struct ecm_batch *batch);

// Whether a wave has begun and not ended.
bool ecm_batch_in_wave(const struct ecm_batch *batch);

// The share of its work that is done, from 0 to 1.
double ecm_batch_progress(const struct ecm_batch *batch);

// One curve's result, once the batch is done. `curve` counts from 0 within the run.
enum ecm_outcome ecm_batch_result(const struct ecm_batch *batch, size_t run, uint32_t curve,
                                  mpz_t x, mpz_t factor);

// The same curve's result of stage 2, which divides N / factor. It is 1 with no stage 2.
void ecm_batch_factor2(const struct ecm_batch *batch, size_t run, uint32_t curve, mpz_t factor2);

// Waits for the launches in flight, adding their seconds to `busy`, and gives the batch's state for
// the caller to free. The batch can then go on, and may be done. After a failure it can only be
// freed.
MUST_USE bool ecm_batch_save(struct ecm_batch *batch, double *busy, void **bytes, size_t *size,
                             struct error *error);

// Brings a batch that has just begun, with the same bounds and runs, to a saved state. The device
// may be another. The caller must check the bytes for damage. A failure changes nothing, and its
// message is about "it", the saved state.
MUST_USE bool ecm_batch_restore(struct ecm_batch *batch, const void *bytes, size_t size,
                                struct error *error);

// The batch may be unfinished, or NULL. The engine keeps a finished exponent for the next batch.
void ecm_batch_free(struct ecm_batch *batch);
