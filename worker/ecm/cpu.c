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
    mp_limb_t *table;
    double ended;
};

// The engine's thread meets the curves' threads at the barrier at each launch's start and end.
struct cpu_ladder {
    struct ecm_ladder ladder;
    pthread_barrier_t barrier;
    // A launch has one of these. One with neither tells the threads to exit.
    struct ecm_stretch stretch;
    struct ecm_slice slice;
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

// The host's memory is checked before a batch begins.
static uint32_t cpu_room(const struct ecm_wave *wave) {
    return UINT32_MAX;
}

static void *run_launches(void *argument) {
    struct curve_thread *curve_thread = argument;
    struct cpu_ladder *cpu = curve_thread->ladder;
    for (pthread_barrier_wait(&cpu->barrier); cpu->stretch.piece || cpu->slice.instructions;
         pthread_barrier_wait(&cpu->barrier)) {
        if (cpu->stretch.piece)
            ecm_curve_climb(&curve_thread->curve, cpu->stretch);
        else
            ecm_curve_execute(&curve_thread->curve, curve_thread->table, cpu->slice);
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
            curve_thread->table =
                allocate(wave->slots * mpz_size(run->n) * sizeof *curve_thread->table);
            require(pthread_create(&curve_thread->thread, NULL, run_launches, curve_thread) == 0,
                    "cannot start a thread for a curve");
        }
    }
    return &cpu->ladder;
}

static void start_launch(struct cpu_ladder *cpu, struct ecm_stretch stretch,
                         struct ecm_slice slice) {
    cpu->stretch = stretch;
    cpu->slice = slice;
    cpu->started = clock_steady();
    pthread_barrier_wait(&cpu->barrier);
}

static bool cpu_climb(struct ecm_ladder *ladder, unsigned slot, struct ecm_stretch stretch,
                      struct error *error) {
    start_launch(as_cpu_ladder(ladder), stretch, (struct ecm_slice){0});
    return true;
}

static bool cpu_execute(struct ecm_ladder *ladder, unsigned slot, struct ecm_slice slice,
                        struct error *error) {
    start_launch(as_cpu_ladder(ladder), (struct ecm_stretch){0}, slice);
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

static bool cpu_read(struct ecm_ladder *ladder, unsigned which, mp_limb_t *points,
                     struct error *error) {
    mp_size_t size = ladder->wave.width / GMP_NUMB_BITS;
    for (uint32_t i = 0; i < ladder->wave.curves; i++, points += 2 * size) {
        const struct ecm_point *point =
            &as_cpu_ladder(ladder)->curve_threads[i].curve.points[which];
        mpn_copyi(points, point->x, size);
        mpn_copyi(points + size, point->z, size);
    }
    return true;
}

static bool cpu_write(struct ecm_ladder *ladder, unsigned which, mp_limb_t *points,
                      struct error *error) {
    mp_size_t size = ladder->wave.width / GMP_NUMB_BITS;
    for (uint32_t i = 0; i < ladder->wave.curves; i++, points += 2 * size) {
        struct ecm_point *point = &as_cpu_ladder(ladder)->curve_threads[i].curve.points[which];
        mpn_copyi(point->x, points, size);
        mpn_copyi(point->z, points + size, size);
    }
    return true;
}

static void cpu_ladder_close(struct ecm_ladder *ladder) {
    struct cpu_ladder *cpu = as_cpu_ladder(ladder);
    start_launch(cpu, (struct ecm_stretch){0}, (struct ecm_slice){0});
    for (uint32_t i = 0; i < ladder->wave.curves; i++) {
        pthread_join(cpu->curve_threads[i].thread, NULL);
        free(cpu->curve_threads[i].table);
    }
    pthread_barrier_destroy(&cpu->barrier);
    free(cpu);
}

const struct ecm_backend *ecm_cpu_backend(void) {
    static const struct ecm_backend backend = {
        .grain = 1,
        .slots = 1,
        .kernel = cpu_ladder_kernel,
        .prepare = cpu_ladder_prepare,
        .room = cpu_room,
        .open = cpu_ladder_open,
        .climb = cpu_climb,
        .execute = cpu_execute,
        .wait = cpu_wait,
        .read = cpu_read,
        .write = cpu_write,
        .close = cpu_ladder_close,
    };
    return &backend;
}
