// The GPUs of slots.h, linked into adit-worker in place of CUDA's. Each is a CPU thread with faults
// on cue.
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "tests/support/fakes/kernels.h"
#include "tests/support/fakes/slots.h"
#include "worker/ecm/backend.h"

enum { SLOWDOWN = 4 }; // Like a real GPU, a fake one leaves the host's processors mostly free.

static const struct device_functions *sound;

static void hang_on_cue(const char *gpu) {
    while (cue(gpu, "hangs"))
        usleep(50000);
}

static const struct hits *collect(struct device *device, unsigned slot, double expected,
                                  double *busy, struct error *error) {
    static struct hits hits;
    hang_on_cue(device->name);
    usleep((useconds_t)(1e6 * SLOWDOWN * expected));
    hits = *sound->collect(device, slot, expected, busy, error);
    if (cue(device->name, "blind"))
        hits.count = 0;
    // The cue is how many wrong hits there are to be in all.
    static unsigned long invented;
    if (invented < cue(device->name, "invents") && hits.count > 0 && hits.count < HITS_MAX) {
        hits.index[hits.count++] = UINT32_MAX;
        invented++;
    }
    return &hits;
}

static void close_gpu(struct device *device) {
    sensors_close(device->sensors);
    sound->close(device);
}

static size_t no_kernels(struct device *device, const struct algo *algo,
                         struct kernel_choice choices[KERNELS_MAX]) {
    return 0;
}

// The slots that CUDA offers, in its order. It reads its variable and counts them once.
static struct {
    bool started, broken;
    unsigned slots[SLOTS_MAX];
    int count;
} cuda;

// With the cue `split`, the card has a MIG instance, which has a UUID of its own.
static void cuda_uuid(unsigned slot, char uuid[41]) {
    slot_uuid(slot, uuid);
    if (cue(slot_name(slot), "split"))
        memcpy(uuid + 4, "0000", 4);
}

static bool is_named(const char *word, int ordinal, unsigned slot) {
    char uuid[41], number[16];
    cuda_uuid(slot, uuid);
    if (cue(slot_name(slot), "split"))
        memcpy(uuid, "MIG", 3);
    snprintf(number, sizeof number, "%d", ordinal);
    return strcmp(word, uuid) == 0 || strcmp(word, number) == 0;
}

// The fastest card comes first, which here is the last. CUDA_VISIBLE_DEVICES counts up to its first
// word that names no card. A card that NVML cannot reach fails them all, unless it is left out.
static void start_cuda(void) {
    unsigned all[SLOTS_MAX];
    int count = 0;
    for (unsigned slot = slot_count(); slot-- > 0;)
        if (!cue(slot_name(slot), "absent") && cue(slot_name(slot), "handle_status") != 4)
            all[count++] = slot;
    const char *variable = getenv("CUDA_VISIBLE_DEVICES");
    char words[1024], *rest = words, *word;
    COPY_TEXT(words, variable ? variable : "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15");
    while ((word = strsep(&rest, ","))) {
        int ordinal = 0;
        while (ordinal < count && !is_named(word, ordinal, all[ordinal]))
            ordinal++;
        if (ordinal == count)
            break;
        cuda.slots[cuda.count++] = all[ordinal];
        cuda.broken |= cue(slot_name(all[ordinal]), "handle_status") != 0;
    }
    cuda.started = true;
}

int gpu_count(struct error *error) {
    if (!cuda.started)
        start_cuda();
    error_set(error,
              cuda.broken ? "the NVIDIA driver does not start" : "the NVIDIA driver finds no GPU");
    return cuda.broken ? 0 : cuda.count;
}

bool gpu_driver_is_unusable(void) {
    return cuda.broken;
}

bool gpu_describe(int ordinal, struct gpu_description *gpu, struct error *error) {
    unsigned slot = cuda.slots[ordinal];
    int capability = (int)cue(slot_name(slot), "capability");
    capability = capability ? capability : 86;
    *gpu = (struct gpu_description){.model = "Fake GPU", capability / 10, capability % 10};
    card_id_set_pci(&gpu->id, 0, slot_bus(slot), 0);
    cuda_uuid(slot, gpu->id.uuid);
    return true;
}

struct device *gpu_open(int ordinal, struct error *error) {
    static struct device_functions functions;
    const char *slot = slot_name(cuda.slots[ordinal]);
    if (cue(slot, "lost")) {
        error_set(error, "it has fallen off the bus");
        return NULL;
    }
    struct device *device = cpu_open(1);
    device->details = (struct gpu_details){8, 6, 1 << 30, 12080, 13000};
    sound = device->functions;
    functions = *sound;
    device->functions = &functions;
    if (cue(slot, "kernels"))
        pretend_kernels_install(&functions);
    else
        functions.collect = collect;
    if (cue(slot, "no_code"))
        functions.kernels = no_kernels;
    functions.close = close_gpu;
    return device;
}

static bool wait_for_ladder(struct ecm_ladder *ladder, unsigned slot, double *seconds,
                            struct error *error) {
    hang_on_cue(ladder->wave.device->name);
    return ecm_cpu_backend()->wait(ladder, slot, seconds, error);
}

static bool read_points(struct ecm_ladder *ladder, unsigned which, mp_limb_t *points,
                        struct error *error) {
    bool copied = ecm_cpu_backend()->read(ladder, which, points, error);
    if (cue(ladder->wave.device->name, "errs"))
        points[0] ^= 1;
    return copied;
}

const struct ecm_backend *ecm_gpu_backend(void) {
    static struct ecm_backend backend;
    backend = *ecm_cpu_backend();
    backend.wait = wait_for_ladder;
    backend.read = read_points;
    return &backend;
}
