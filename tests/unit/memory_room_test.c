// How much memory a process can have, and how a rig's processes share it.
#include "tests/unit/testing.h"

#include <ftw.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/memory_room.h"
#include "worker/state/reservation.h"

static char root[64];

static int make_root(void **state) {
    COPY_TEXT(root, P_tmpdir "/adit-memory-XXXXXX");
    return !mkdtemp(root);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place) {
    return remove(path);
}

static int remove_root(void **state) {
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *folder, const char *name, const char *text) {
    struct error error;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, folder);
    assert_succeeds(file_make_folder(path, &error));
    snprintf(path, sizeof path, "%s/%s/%s", root, folder, name);
    assert_succeeds(file_write_text(path, text, &error));
}

static void the_host_has_what_is_available(void **state) {
    assert_int_equal(memory_room(root).shared, UINT64_MAX);
    put("proc", "meminfo", "MemTotal: 900 kB\nMemFree: 5 kB\nMemAvailable:     300 kB\n");
    assert_int_equal(memory_room(root).shared, 300 * 1024);
}

static void the_tightest_cgroup_counts_and_its_cache_does_not(void **state) {
    put("proc", "meminfo", "MemAvailable: 300 kB\n");
    put("proc/self", "cgroup", "0::/slice/unit\n");
    put("sys/fs/cgroup/slice/unit", "memory.max", "max\n");
    assert_int_equal(memory_room(root).shared, 300 * 1024);
    put("sys/fs/cgroup/slice", "memory.max", "9000\n");
    put("sys/fs/cgroup/slice", "memory.current", "8000\n");
    put("sys/fs/cgroup/slice", "memory.stat", "file 7000\ninactive_file 30\nactive_file 400\n");
    assert_int_equal(memory_room(root).shared, 1430);
    put("sys/fs/cgroup/slice/unit", "memory.max", "500\n");
    put("sys/fs/cgroup/slice/unit", "memory.current", "600\n");
    assert_int_equal(memory_room(root).shared, 0);
}

static void a_container_finds_its_version_1_cgroup_at_the_top(void **state) {
    put("proc/self", "cgroup", "5:cpu:/other\n4:memory:/docker/1f\n0::/\n");
    put("sys/fs/cgroup/memory", "memory.limit_in_bytes", "9000\n");
    put("sys/fs/cgroup/memory", "memory.usage_in_bytes", "8000\n");
    put("sys/fs/cgroup/memory", "memory.stat", "active_file 1\ntotal_active_file 200\n");
    assert_int_equal(memory_room(root).shared, 1200);
}

// The limit is far above what even a sanitizer maps.
static void a_limit_counts_less_what_is_in_use(void **state) {
    static const struct {
        unsigned resource;
        uint64_t used;
    } cases[] = {{RLIMIT_AS, 7168}, {RLIMIT_DATA, 2048}};
    put("proc/self", "status", "VmPeak:\t 9 kB\nVmSize:\t 7 kB\nVmData:\t 2 kB\n");
    if (memory_room(root).own != UINT64_MAX)
        skip();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rlimit limit = {UINT64_C(1) << 60, RLIM_INFINITY};
        assert_int_equal(setrlimit(cases[i].resource, &limit), 0);
        assert_int_equal(memory_room(root).own, limit.rlim_cur - cases[i].used);
        limit.rlim_cur = RLIM_INFINITY;
        assert_int_equal(setrlimit(cases[i].resource, &limit), 0);
    }
}

// The other process ends without releasing what it took.
static bool another_can_take(int file, uint64_t bytes, uint64_t room, bool contended) {
    pid_t child = fork();
    if (child == 0)
        _exit(reservation_is_contended(file) != contended ? 2
                                                          : reservation_take(file, bytes, room));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) < 2);
    return WEXITSTATUS(status);
}

static void two_processes_never_count_on_the_same_memory(void **state) {
    int file = reservation_create_file();
    assert_false(reservation_take(file, 101, 100));
    assert_true(reservation_take(file, 60, 100));
    assert_false(another_can_take(file, 41, 100, true));
    assert_true(another_can_take(file, 40, 100, true));
    assert_true(another_can_take(file, 40, UINT64_MAX, true));
    assert_false(reservation_is_contended(file));
    reservation_release(file);
    assert_true(another_can_take(file, 100, 100, false));
    close(file);
    assert_true(reservation_take(-1, 100, 100) && !reservation_take(-1, 101, 100));
}

#define ROOT_TEST(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void) {
    const struct CMUnitTest tests[] = {
        ROOT_TEST(the_host_has_what_is_available),
        ROOT_TEST(the_tightest_cgroup_counts_and_its_cache_does_not),
        ROOT_TEST(a_container_finds_its_version_1_cgroup_at_the_top),
        ROOT_TEST(a_limit_counts_less_what_is_in_use),
        cmocka_unit_test(two_processes_never_count_on_the_same_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
