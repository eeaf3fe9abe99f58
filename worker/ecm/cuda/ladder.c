// A GPU as a backend. It holds a wave's points, their tables, a modulus for each run, and one piece
// of the exponent or of stage 2's program. So its memory does not grow with large bounds.
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "kernels/ecm/gpu.h"
#include "kernels/ecm/modulus.h"
#include "worker/device/cuda/gpu.h"
#include "worker/ecm/backend.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a limb must be a GPU's two words");

_Static_assert(ECM_SLICE_MAX * sizeof(struct ecm_instruction) <= ECM_PIECE_BITS / CHAR_BIT,
               "a slice must fit in the place of a piece");

enum { BLOCKS_MAX = 32 }; // For each multiprocessor, so that a launch of one bit is still short.

#define KERNEL_NAME "mma"

struct gpu_ladder {
    struct ecm_ladder ladder;
    struct ecm_launch launch;
    const mp_limb_t *piece; // The one that the device holds.
    char *memory;           // All that the launch points to.
    cudaStream_t stream;
    cudaEvent_t events[2 * DEVICE_SLOTS]; // Each slot's start and end.
};

static struct gpu_ladder *as_gpu_ladder(struct ecm_ladder *ladder) {
    return CONTAINER_OF(ladder, struct gpu_ladder, ladder);
}

// The most that both stages' registers and shared memory allow, or 0 if the GPU cannot run it.
static unsigned largest_block(struct device *device, unsigned width) {
    struct ecm_gpu_kernel kernel = ecm_gpu_kernel_of(width);
    size_t threads = as_gpu(device)->properties.sharedMemPerBlockOptin / kernel.shared_per_thread;
    for (size_t stage = 0; stage < COUNT_OF(kernel.stages); stage++) {
        struct cudaFuncAttributes attributes;
        if (cudaFuncGetAttributes(&attributes, kernel.stages[stage]) != cudaSuccess) {
            cudaGetLastError(); // Clears the error, which the next launch would otherwise report.
            return 0;
        }
        threads = MIN(threads, (size_t)attributes.maxThreadsPerBlock);
    }
    return ecm_gpu_block_within(threads);
}

// The largest block is not always the fastest: a smaller one's numbers stay in the cache.
static bool gpu_ladder_kernel(struct device *device, unsigned width, struct kernel_choice *choice) {
    unsigned largest = largest_block(device, width);
    *choice = (struct kernel_choice){KERNEL_NAME, MIN(largest, ECM_BLOCK_STEP), largest};
    return largest > 0;
}

static bool gpu_ladder_prepare(struct device *device, unsigned width, struct launch_config *config,
                               struct error *error) {
    const struct cudaDeviceProp *properties = &as_gpu(device)->properties;
    struct ecm_gpu_kernel kernel = ecm_gpu_kernel_of(width);
    unsigned largest = largest_block(device, width);
    if (*config->kernel && strcasecmp(config->kernel, KERNEL_NAME) != 0)
        return fail(error, "ecm's GPU kernel is " KERNEL_NAME ", not \"%s\"", config->kernel);
    if (largest == 0)
        return fail(error, "this GPU (sm_%d%d) cannot run this build's %u-bit ecm kernel",
                    properties->major, properties->minor, width);
    if (config->block > largest || config->block % ECM_WARP != 0)
        return fail(error,
                    "the %u-bit ecm kernel's block must be a multiple of %d threads, up to %u",
                    width, ECM_WARP, largest);
    if (config->grid > BLOCKS_MAX * device->multiprocessors)
        return fail(error, "ecm's grid must be at most %u blocks",
                    BLOCKS_MAX * device->multiprocessors);
    if (!describe_code(kernel.stages[0], &config->code, error))
        return false;
    for (size_t stage = 0; stage < COUNT_OF(kernel.stages); stage++)
        if (!CUDA(cudaFuncSetAttribute(kernel.stages[stage],
                                       cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       (int)(largest * kernel.shared_per_thread))))
            return false;
    COPY_TEXT(config->kernel, KERNEL_NAME);
    config->block = config->block ? config->block : largest;
    config->grid = config->grid ? config->grid : device->multiprocessors;
    config->grain = config->grid * config->block;
    config->shared_bytes = config->block * kernel.shared_per_thread;
    return true;
}

static size_t point_bytes(const struct ecm_wave *wave) {
    return (size_t)wave->curves * 2 * wave->width / CHAR_BIT;
}

static size_t table_bytes(const struct ecm_wave *wave) {
    return (size_t)ECM_WARP * wave->slots * wave->width / CHAR_BIT;
}

// A quarter of the free memory is left, for the self-tests that run beside a wave. If the GPU
// cannot say what is free, opening the wave reports why.
static uint32_t gpu_room(const struct ecm_wave *wave) {
    size_t free_bytes, total_bytes;
    if (cudaMemGetInfo(&free_bytes, &total_bytes) != cudaSuccess)
        return ECM_WARP;
    size_t warp_bytes = table_bytes(wave) + (size_t)ECM_WARP * 4 * wave->width / CHAR_BIT +
                        ecm_modulus_words(wave->width) * sizeof(uint32_t);
    return (uint32_t)MIN(free_bytes / 4 * 3 / warp_bytes, UINT32_MAX / ECM_WARP) * ECM_WARP;
}

// The launches' stream does not wait for the default stream, so copies go on the same stream.
static bool copy(const struct gpu_ladder *gpu, const void *to, const void *from, size_t size,
                 struct error *error) {
    return CUDA(cudaMemcpyAsync((void *)to, from, size, cudaMemcpyDefault, gpu->stream));
}

static bool lay_out(struct gpu_ladder *gpu, struct error *error) {
    const struct ecm_wave *wave = &gpu->ladder.wave;
    struct ecm_launch *launch = &gpu->launch;
    for (size_t i = 0; i < wave->run_count; i++)
        launch->warp_count += howmany(wave->runs[i].count, ECM_WARP);
    size_t tables = ECM_PIECE_BITS / CHAR_BIT;
    size_t points = tables + launch->warp_count * table_bytes(wave);
    size_t moduli = points + 2 * point_bytes(wave);
    size_t warps = moduli + wave->run_count * ecm_modulus_words(wave->width) * sizeof(uint32_t);
    if (!CUDA(
            cudaMalloc((void **)&gpu->memory, warps + launch->warp_count * sizeof *launch->warps)))
        return false;
    launch->piece = (void *)gpu->memory;
    launch->slice.instructions = (void *)gpu->memory;
    launch->tables = (void *)(gpu->memory + tables);
    launch->slots = wave->slots;
    launch->points[0] = (void *)(gpu->memory + points);
    launch->points[1] = (void *)(gpu->memory + points + point_bytes(wave));
    launch->moduli = (void *)(gpu->memory + moduli);
    launch->warps = (void *)(gpu->memory + warps);
    return true;
}

static bool upload_runs(struct gpu_ladder *gpu, struct error *error) {
    const struct ecm_wave *wave = &gpu->ladder.wave;
    size_t words = ecm_modulus_words(wave->width);
    uint32_t *modulus = allocate(words * sizeof *modulus), curve = 0;
    struct ecm_warp *warps = allocate(gpu->launch.warp_count * sizeof *warps), *warp = warps;
    bool ok = true;
    for (uint32_t i = 0; ok && i < wave->run_count; curve += wave->runs[i++].count) {
        const struct ecm_run *run = &wave->runs[i];
        for (uint32_t done = 0; done < run->count; done += ECM_WARP)
            *warp++ = (struct ecm_warp){i, run->first_sigma + done, curve + done,
                                        MIN(run->count - done, ECM_WARP)};
        ecm_modulus_make(modulus, run->n, wave->width);
        ok = copy(gpu, gpu->launch.moduli + i * words, modulus, words * sizeof *modulus, error);
    }
    ok = ok && copy(gpu, gpu->launch.warps, warps, gpu->launch.warp_count * sizeof *warps, error);
    free(modulus);
    free(warps);
    return ok;
}

static void gpu_ladder_close(struct ecm_ladder *ladder) {
    struct gpu_ladder *gpu = as_gpu_ladder(ladder);
    cudaStreamSynchronize(gpu->stream);
    cudaFree(gpu->memory);
    for (size_t i = 0; i < COUNT_OF(gpu->events) && gpu->events[i]; i++)
        cudaEventDestroy(gpu->events[i]);
    free(gpu);
}

static struct ecm_ladder *gpu_ladder_open(const struct ecm_wave *wave, struct error *error) {
    struct gpu_ladder *gpu = allocate(sizeof *gpu);
    *gpu = (struct gpu_ladder){
        .ladder.wave = *wave,
        .launch.first = true,
        .stream = as_gpu(wave->device)->slots[0].stream,
    };
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(gpu->events); i++)
        ok = CUDA(cudaEventCreateWithFlags(&gpu->events[i], cudaEventBlockingSync));
    if (ok && lay_out(gpu, error) && upload_runs(gpu, error))
        return &gpu->ladder;
    gpu_ladder_close(&gpu->ladder);
    return NULL;
}

// A wave that does not fill the device is spread over all of it. A restored one may overfill it.
static bool start_launch(struct gpu_ladder *gpu, unsigned slot, unsigned stage,
                         struct error *error) {
    const struct launch_config *config = gpu->ladder.wave.config;
    uint32_t warps = gpu->launch.warp_count;
    unsigned block_warps = MIN(howmany(warps, config->grid), config->block / ECM_WARP);
    dim3 grid = {howmany(warps, block_warps), 1, 1}, block = {block_warps * ECM_WARP, 1, 1};
    struct ecm_gpu_kernel kernel = ecm_gpu_kernel_of(gpu->ladder.wave.width);
    return CUDA(cudaEventRecord(gpu->events[2 * slot], gpu->stream)) &&
           CUDA(cudaLaunchKernel(kernel.stages[stage], grid, block, (void *[]){&gpu->launch},
                                 block.x * kernel.shared_per_thread, gpu->stream)) &&
           CUDA(cudaEventRecord(gpu->events[2 * slot + 1], gpu->stream));
}

static bool gpu_climb(struct ecm_ladder *ladder, unsigned slot, struct ecm_stretch stretch,
                      struct error *error) {
    struct gpu_ladder *gpu = as_gpu_ladder(ladder);
    if (stretch.piece != gpu->piece &&
        !copy(gpu, gpu->launch.piece, stretch.piece,
              howmany(stretch.high, GMP_NUMB_BITS) * sizeof *stretch.piece, error))
        return false;
    gpu->piece = stretch.piece;
    gpu->launch.low = stretch.low;
    gpu->launch.high = stretch.high;
    bool started = start_launch(gpu, slot, 0, error);
    gpu->launch.first = false;
    return started;
}

// A copy from pageable memory has read its source by the time that it returns.
static bool gpu_execute(struct ecm_ladder *ladder, unsigned slot, struct ecm_slice slice,
                        struct error *error) {
    struct gpu_ladder *gpu = as_gpu_ladder(ladder);
    gpu->launch.slice.count = slice.count;
    return copy(gpu, gpu->launch.slice.instructions, slice.instructions,
                slice.count * sizeof *slice.instructions, error) &&
           start_launch(gpu, slot, 1, error);
}

static bool gpu_wait(struct ecm_ladder *ladder, unsigned slot, double *seconds,
                     struct error *error) {
    struct gpu_ladder *gpu = as_gpu_ladder(ladder);
    float milliseconds;
    if (!CUDA(cudaEventSynchronize(gpu->events[2 * slot + 1])) ||
        !CUDA(
            cudaEventElapsedTime(&milliseconds, gpu->events[2 * slot], gpu->events[2 * slot + 1])))
        return false;
    *seconds = (double)milliseconds / 1000;
    return true;
}

static bool gpu_read(struct ecm_ladder *ladder, unsigned which, mp_limb_t *points,
                     struct error *error) {
    struct gpu_ladder *gpu = as_gpu_ladder(ladder);
    return copy(gpu, points, gpu->launch.points[which], point_bytes(&ladder->wave), error) &&
           CUDA(cudaStreamSynchronize(gpu->stream));
}

static bool gpu_write(struct ecm_ladder *ladder, unsigned which, mp_limb_t *points,
                      struct error *error) {
    struct gpu_ladder *gpu = as_gpu_ladder(ladder);
    gpu->launch.first = false;
    return copy(gpu, gpu->launch.points[which], points, point_bytes(&ladder->wave), error);
}

const struct ecm_backend *ecm_gpu_backend(void) {
    static const struct ecm_backend backend = {
        .grain = ECM_WARP,
        .slots = DEVICE_SLOTS,
        .kernel = gpu_ladder_kernel,
        .prepare = gpu_ladder_prepare,
        .room = gpu_room,
        .open = gpu_ladder_open,
        .climb = gpu_climb,
        .execute = gpu_execute,
        .wait = gpu_wait,
        .read = gpu_read,
        .write = gpu_write,
        .close = gpu_ladder_close,
    };
    return &backend;
}
