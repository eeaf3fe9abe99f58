#include "common/memory_room.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "common/file.h"
#include "common/memory.h"

enum { TEXT_MAX = 16384, KILOBYTE = 1024 };

// Where one version of cgroups keeps its figures.
static const struct cgroup_files {
    const char *controller; // What comes before the group's path in /proc/self/cgroup.
    const char *mount, *limit, *usage;
    const char *caches[2]; // Keys in memory.stat, of usage that the kernel gives up on demand.
} versions[] = {
    {"::", "", "memory.max", "memory.current", {"active_file ", "inactive_file "}},
    {":memory:",
     "/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_active_file ", "total_inactive_file "}},
};

static bool read_file(const char *folder, const char *name, char text[TEXT_MAX]) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return file_read_text(path, text, TEXT_MAX, &(struct error){""});
}

// The number after `key` on the first line that begins with it, times `unit`. If there is no such
// file, line or number, as for a limit of "max", the result is `otherwise`.
static uint64_t read_figure(const char *folder, const char *name, const char *key, uint64_t unit,
                            uint64_t otherwise) {
    char text[TEXT_MAX], *rest = text, *line, *end;
    if (!read_file(folder, name, text))
        return otherwise;
    while ((line = strsep(&rest, "\n")))
        if (strncmp(line, key, strlen(key)) == 0) {
            uint64_t figure = strtoull(line + strlen(key), &end, 10);
            return end > line + strlen(key) ? figure * unit : otherwise;
        }
    return otherwise;
}

static uint64_t less(uint64_t whole, uint64_t part) {
    return whole - MIN(whole, part);
}

static uint64_t room_in_group(const struct cgroup_files *files, const char *folder) {
    uint64_t limit = read_figure(folder, files->limit, "", 1, UINT64_MAX);
    if (limit == UINT64_MAX)
        return limit;
    uint64_t used = read_figure(folder, files->usage, "", 1, 0);
    for (size_t i = 0; i < COUNT_OF(files->caches); i++)
        used = less(used, read_figure(folder, "memory.stat", files->caches[i], 1, 0));
    return less(limit, used);
}

// Every ancestor's limit holds too. In a container only the topmost of these folders may exist, and
// that is then the container's own group.
static uint64_t room_in_groups(const struct cgroup_files *files, const char *root) {
    char text[TEXT_MAX], folder[PATH_MAX];
    char *group =
        read_file(root, "proc/self/cgroup", text) ? strstr(text, files->controller) : NULL;
    if (!group)
        return UINT64_MAX;
    group += strlen(files->controller);
    group[strcspn(group, "\n")] = '\0';
    for (uint64_t least = UINT64_MAX;; *strrchr(group, '/') = '\0') {
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s%s", root, files->mount, group);
        uint64_t room = room_in_group(files, folder);
        least = MIN(least, room);
        if (!strchr(group, '/'))
            return least;
    }
}

static uint64_t room_under(unsigned resource, const char *usage_key, const char *root) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    return less(limit.rlim_cur, read_figure(root, "proc/self/status", usage_key, KILOBYTE, 0));
}

struct memory_room memory_room(const char *root) {
    uint64_t shared = read_figure(root, "proc/meminfo", "MemAvailable:", KILOBYTE, UINT64_MAX);
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        uint64_t in_groups = room_in_groups(&versions[i], root);
        shared = MIN(shared, in_groups);
    }
    uint64_t addresses = room_under(RLIMIT_AS, "VmSize:", root);
    uint64_t data = room_under(RLIMIT_DATA, "VmData:", root);
    return (struct memory_room){shared, MIN(addresses, data)};
}
