// The CPU as a backend: a thread for each curve of the wave.
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "worker/ecm/backend.h"

struct curve_thread {
    struct cpu_ladder *ladder;
    pthread_t thread;
    struct ecm_curve curve;
    double ended;
};

// The engine's thread meets the curves' threads at the barrier at each launch's start and end.
struct cpu_ladder {
    struct ecm_ladder ladder;
    pthread_barrier_t barrier;
    struct ecm_stretch stretch; // One with no piece tells the threads to exit.
    double started;
    struct curve_thread curve_threads[];
};

static struct cpu_ladder *as_cpu_ladder(struct ecm_ladder *ladder) {
    return CONTAINER_OF(ladder, struct cpu_ladder, ladder);
}

static bool cpu_ladder_kernel(struct device *device, unsigned width, struct kernel_choice *choice) {
    *choice = (struct kernel_choice){"portable"};
    return true;
}

static bool cpu_ladder_prepare(struct device *device, unsigned width, struct launch_config *config,
                               struct error *error) {
    if (*config->kernel && strcasecmp(config->kernel, "portable") != 0)
        return fail(error, "ecm has no CPU kernel \"%s\": 'adit-worker devices' lists them",
                    config->kernel);
    COPY_TEXT(config->kernel, "portable");
    config->block = config->grid = 0;
    config->grain = cpu_threads(device);
    return true;
}

static void *climb_stretches(void *argument) {
    struct curve_thread *curve_thread = argument;
    struct cpu_ladder *cpu = curve_thread->ladder;
    for (pthread_barrier_wait(&cpu->barrier); cpu->stretch.piece;
         pthread_barrier_wait(&cpu->barrier)) {
        ecm_curve_climb(&curve_thread->curve, cpu->stretch);
        curve_thread->ended = clock_steady();
        pthread_barrier_wait(&cpu->barrier);
    }
    return NULL;
}

static struct ecm_ladder *cpu_ladder_open(const struct ecm_wave *wave, struct error *error) {
    struct cpu_ladder *cpu = allocate(sizeof *cpu + wave->curves * sizeof *cpu->curve_threads);
    cpu->ladder.wave = *wave;
    require(pthread_barrier_init(&cpu->barrier, NULL, wave->curves + 1) == 0, "out of memory");
    struct curve_thread *curve_thread = cpu->curve_threads;
    for (const struct ecm_run *run = wave->runs; run < wave->runs + wave->run_count; run++) {
        for (uint32_t i = 0; i < run->count; i++, curve_thread++) {
            curve_thread->ladder = cpu;
            ecm_curve_init(&curve_thread->curve, run->n, run->first_sigma + i);
            require(pthread_create(&curve_thread->thread, NULL, climb_stretches, curve_thread) == 0,
                    "cannot start a thread for a curve");
        }
    }
    return &cpu->ladder;
}

static bool cpu_climb(struct ecm_ladder *ladder, unsigned slot, struct ecm_stretch stretch,
                      struct error *error) {
    struct cpu_ladder *cpu = as_cpu_ladder(ladder);
    cpu->stretch = stretch;
    cpu->started = clock_steady();
    pthread_barrier_wait(&cpu->barrier);
    return true;
}

static bool cpu_wait(struct ecm_ladder *ladder, unsigned slot, double *seconds,
                     struct error *error) {
    struct cpu_ladder *cpu = as_cpu_ladder(ladder);
    pthread_barrier_wait(&cpu->barrier);
    *seconds = 0;
    for (uint32_t i = 0; i < ladder->wave.curves; i++)
        *seconds = fmax(*seconds, cpu->curve_threads[i].ended - cpu->started);
    return true;
}

static bool cpu_read(struct ecm_ladder *ladder, mp_limb_t *points, struct error *error) {
    mp_size_t size = ladder->wave.width / GMP_NUMB_BITS;
    for (uint32_t i = 0; i < ladder->wave.curves; i++, points += 2 * size) {
        const struct ecm_point *low = &as_cpu_ladder(ladder)->curve_threads[i].curve.points[0];
        mpn_copyi(points, low->x, size);
        mpn_copyi(points + size, low->z, size);
    }
    return true;
}

static void cpu_ladder_close(struct ecm_ladder *ladder) {
    struct cpu_ladder *cpu = as_cpu_ladder(ladder);
    cpu->stretch.piece = NULL;
    pthread_barrier_wait(&cpu->barrier);
    for (uint32_t i = 0; i < ladder->wave.curves; i++)
        pthread_join(cpu->curve_threads[i].thread, NULL);
    pthread_barrier_destroy(&cpu->barrier);
    free(cpu);
}

const struct ecm_backend *ecm_cpu_backend(void) {
    static const struct ecm_backend backend = {
        .grain = 1,
        .slots = 1,
        .kernel = cpu_ladder_kernel,
        .prepare = cpu_ladder_prepare,
        .open = cpu_ladder_open,
        .climb = cpu_climb,
        .wait = cpu_wait,
        .read = cpu_read,
        .close = cpu_ladder_close,
    };
    return &backend;
}
