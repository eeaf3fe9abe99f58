// GET /v1/backup. The database is copied beside itself, off the loop, and sent from there: so a
// slow client holds up nothing in SQLite.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "db/pool/store.h"
#include "server/http/replies.h"
#include "server/http/route.h"

enum { ROOM_TO_SPARE = 256 << 20 }; // A backup must not fill the disk under the pool.

struct backup {
    uv_work_t work;
    struct http_request *request;
    const struct data_folder *folder;
    unsigned copies; // 2 for a local client, which may save its copy to the same disk.
    int file;
    struct stat status;
    struct error error;
};

static bool make_copy(struct backup *backup, const char *path) {
    struct error *error = &backup->error;
    if (stat(backup->folder->database, &backup->status) != 0)
        return fail(error, "cannot look at the database: %s", strerror(errno));
    uint64_t needed = backup->copies * (uint64_t)backup->status.st_size + ROOM_TO_SPARE;
    if (data_folder_free_bytes(backup->folder) < (double)needed)
        return fail(error, "a backup needs %ju MB free in the data folder",
                    (uintmax_t)(needed / 1000000));
    return db_copy(backup->folder->database, path, false, error) &&
           (((backup->file = open(path, O_RDONLY | O_CLOEXEC)) >= 0 &&
             fstat(backup->file, &backup->status) == 0) ||
            fail(error, "cannot read the copy: %s", strerror(errno)));
}

static void run(uv_work_t *work) {
    struct backup *backup = CONTAINER_OF(work, struct backup, work);
    char path[PATH_MAX + 8];
    snprintf(path, sizeof path, "%s.copy", backup->folder->database);
    unlink(path); // A crash may have left one.
    if (!make_copy(backup, path))
        backup->file = -1;
    unlink(path);
}

static void finish(uv_work_t *work, int status) {
    struct backup *backup = CONTAINER_OF(work, struct backup, work);
    struct http_request *request = backup->request;
    request->service->backing_up = false;
    if (backup->file < 0)
        http_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "unavailable", "%s",
                    backup->error.message);
    else
        http_send_file(request, "application/vnd.sqlite3", backup->file,
                       (uint64_t)backup->status.st_size);
    free(backup);
}

static void get_backup(struct http_request *request, struct query *query) {
    if (request->service->backing_up) {
        http_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "unavailable",
                    "another backup is being made");
        return;
    }
    request->service->backing_up = true;
    struct backup *backup = allocate(sizeof *backup);
    backup->request = request;
    backup->copies = http_is_local(request) ? 2 : 1;
    backup->folder = query->status.folder;
    uv_queue_work(request->service->loop, &backup->work, run, finish);
}

// Only the client knows whether the copy has reached a disk.
static void note_saved(struct http_request *request, struct query *query) {
    const struct coordinator_modules *modules = request_modules(request);
    struct reply_to to = reply_to_request(request);
    if (!timeline_admit_write(modules->timeline, to))
        return;
    store_backed_up(modules->services.writer, clock_now());
    reply_after_commit(to, &(struct reply){REPLY_DONE}, modules->services.writer);
}

const struct route backup_routes[] = {
    {"GET", "/v1/backup", ACCESS_ADMIN, PARAMETERS_NONE, get_backup},
    {"POST", "/v1/backup/saved", ACCESS_ADMIN, PARAMETERS_NONE, note_saved},
    {0},
};
