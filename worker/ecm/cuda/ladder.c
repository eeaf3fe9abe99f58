// A GPU as a backend. It holds a wave's points, a modulus for each run and one piece of the
// exponent, so a large B1 needs no more of its memory than a small one.
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "kernels/ecm/gpu.h"
#include "kernels/ecm/modulus.h"
#include "worker/device/cuda/gpu.h"
#include "worker/ecm/backend.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a limb must be a GPU's two words");

enum { GROUP = 4 * ECM_WARP }; // A warp for each of a multiprocessor's schedulers.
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

// The most that the kernel's registers and shared memory allow, or 0 if the GPU cannot run it.
static unsigned largest_block(struct device *device, unsigned width) {
    struct ecm_gpu_kernel kernel = ecm_gpu_kernel_of(width);
    struct cudaFuncAttributes attributes;
    if (cudaFuncGetAttributes(&attributes, kernel.stages[0]) != cudaSuccess) {
        cudaGetLastError(); // Clears the error, which the next launch would otherwise report.
        return 0;
    }
    size_t room = as_gpu(device)->properties.sharedMemPerBlockOptin / kernel.shared_per_thread;
    return (unsigned)MIN(room, (size_t)attributes.maxThreadsPerBlock) / GROUP * GROUP;
}

// The largest block is not always the fastest: a smaller one's numbers stay in the cache.
static bool gpu_ladder_kernel(struct device *device, unsigned width, struct kernel_choice *choice) {
    *choice = (struct kernel_choice){KERNEL_NAME, GROUP, largest_block(device, width)};
    return choice->block_max > 0;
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
    if (!describe_code(kernel.stages[0], &config->code, error) ||
        !CUDA(cudaFuncSetAttribute(kernel.stages[0], cudaFuncAttributeMaxDynamicSharedMemorySize,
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
    size_t points = ECM_PIECE_BITS / CHAR_BIT, moduli = points + 2 * point_bytes(wave);
    size_t warps = moduli + wave->run_count * ecm_modulus_words(wave->width) * sizeof(uint32_t);
    if (!CUDA(
            cudaMalloc((void **)&gpu->memory, warps + launch->warp_count * sizeof *launch->warps)))
        return false;
    launch->piece = (void *)gpu->memory;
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

static bool gpu_climb(struct ecm_ladder *ladder, unsigned slot, struct ecm_stretch stretch,
                      struct error *error) {
    struct gpu_ladder *gpu = as_gpu_ladder(ladder);
    const struct launch_config *config = ladder->wave.config;
    if (stretch.piece != gpu->piece &&
        !copy(gpu, gpu->launch.piece, stretch.piece,
              howmany(stretch.high, GMP_NUMB_BITS) * sizeof *stretch.piece, error))
        return false;
    gpu->piece = stretch.piece;
    struct ecm_launch launch = gpu->launch;
    launch.low = stretch.low;
    launch.high = stretch.high;
    gpu->launch.first = false;

    // A wave that does not fill the device is spread over all of it.
    unsigned block_warps = howmany(launch.warp_count, config->grid);
    dim3 grid = {howmany(launch.warp_count, block_warps), 1, 1};
    dim3 block = {block_warps * ECM_WARP, 1, 1};
    struct ecm_gpu_kernel kernel = ecm_gpu_kernel_of(ladder->wave.width);
    return CUDA(cudaEventRecord(gpu->events[2 * slot], gpu->stream)) &&
           CUDA(cudaLaunchKernel(kernel.stages[0], grid, block, (void *[]){&launch},
                                 block.x * kernel.shared_per_thread, gpu->stream)) &&
           CUDA(cudaEventRecord(gpu->events[2 * slot + 1], gpu->stream));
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

static bool gpu_read(struct ecm_ladder *ladder, mp_limb_t *points, struct error *error) {
    struct gpu_ladder *gpu = as_gpu_ladder(ladder);
    return copy(gpu, points, gpu->launch.points[0], point_bytes(&ladder->wave), error) &&
           CUDA(cudaStreamSynchronize(gpu->stream));
}

const struct ecm_backend *ecm_gpu_backend(void) {
    static const struct ecm_backend backend = {
        .grain = ECM_WARP,
        .slots = DEVICE_SLOTS,
        .kernel = gpu_ladder_kernel,
        .prepare = gpu_ladder_prepare,
        .open = gpu_ladder_open,
        .climb = gpu_climb,
        .wait = gpu_wait,
        .read = gpu_read,
        .close = gpu_ladder_close,
    };
    return &backend;
}
