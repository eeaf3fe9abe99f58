#include "worker/state/reservation.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "common/memory.h"

int reservation_create_file(void) {
    int file = memfd_create("adit-reservations", MFD_CLOEXEC);
    require(file >= 0, "cannot make shared memory");
    return file;
}

bool reservation_take(int file, uint64_t bytes, uint64_t room) {
    for (uint64_t start = 0; start + bytes <= MIN(room, INT64_MAX);) {
        struct flock range = {.l_type = F_WRLCK, .l_start = (off_t)start, .l_len = (off_t)bytes};
        // Where the file cannot be locked at all, the process is on its own.
        if (fcntl(file, F_GETLK, &range) != 0)
            return true;
        if (range.l_type != F_UNLCK) {
            start = (uint64_t)(range.l_start + range.l_len);
            continue;
        }
        range.l_type = F_WRLCK;
        if (fcntl(file, F_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES))
            return true;
    }
    return false;
}

bool reservation_is_contended(int file) {
    struct flock all = {.l_type = F_WRLCK};
    return fcntl(file, F_GETLK, &all) == 0 && all.l_type != F_UNLCK;
}

void reservation_release(int file) {
    fcntl(file, F_SETLK, &(struct flock){.l_type = F_UNLCK});
}
