// How much more memory this process can have before it is refused some, or killed for it.
#pragma once

#include <stdint.h>

// In bytes. Each is UINT64_MAX if no limit is known. Swap does not count.
struct memory_room {
    uint64_t shared; // In the host and the process's cgroups. Other processes can take it too.
    uint64_t own;    // Under RLIMIT_AS and RLIMIT_DATA.
};

// `root` goes before the paths in /proc and /sys, and is "" outside tests.
struct memory_room memory_room(const char *root);
