// Preloaded into a real program, this sets clock_gettime() ahead by the nanoseconds in the file
// $FAKE_CLOCK. clock.py changes that number while the program runs.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NANOSECONDS INT64_C(1000000000) // In a second.

// Other libraries may read the time before this one is set up.
static const _Atomic int64_t no_offset;
static const _Atomic int64_t *offset = &no_offset;

static __typeof__(pthread_cond_timedwait) *real_timedwait;

__attribute__((constructor)) static void set_up(void) {
    const char *path = getenv("FAKE_CLOCK");
    int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    void *mapped = mmap(NULL, sizeof *offset, PROT_READ, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) {
        perror("cannot map the file $FAKE_CLOCK");
        abort();
    }
    close(file);
    offset = mapped;
    real_timedwait = dlsym(RTLD_NEXT, "pthread_cond_timedwait");
}

static struct timespec shifted(struct timespec time, int64_t nanoseconds) {
    nanoseconds += time.tv_sec * NANOSECONDS + time.tv_nsec;
    return (struct timespec){nanoseconds / NANOSECONDS, nanoseconds % NANOSECONDS};
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    if (syscall(SYS_clock_gettime, clock, now) != 0)
        return -1;
    if (clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_THREAD_CPUTIME_ID)
        *now = shifted(*now, *offset);
    return 0;
}

// The kernel compares the deadline with its own clock, which is not ahead.
int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                           const struct timespec *deadline) {
    struct timespec real_deadline = shifted(*deadline, -*offset);
    return real_timedwait(condition, mutex, &real_deadline);
}
