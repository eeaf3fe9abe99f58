// The commands that fetch a file: a backup, and the residues of a factoring job.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/random.h"
#include "server/ctl/commands.h"

// The file that is being written. It is here for the signal handler's sake.
static char draft[PATH_MAX + 16];

static void abandon_draft(int number) {
    unlink(draft);
    signal(number, SIG_DFL);
    raise(number);
}

// Its name is new, so that it is neither a user's file nor the draft of another `adit`.
static FILE *open_draft(const char *path, mode_t mode) {
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    uint32_t mark;
    random_fill(&mark, sizeof mark);
    snprintf(draft, sizeof draft, "%s.%08x.part", path, mark);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (signal(endings[i], abandon_draft) == SIG_IGN) // As under nohup.
            signal(endings[i], SIG_IGN);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return descriptor < 0 ? NULL : fdopen(descriptor, "wb");
}

// The file gets its name only once it is whole.
static bool download(const struct options *options, const char *route, const char *path,
                     mode_t mode, off_t *size, struct error *error) {
    FILE *file = open_draft(path, mode);
    if (!file)
        return fail(error, "cannot write %s: %s", path, strerror(errno));
    bool fetched = session_download(options, route, file, error);
    bool saved =
        fetched && fflush(file) == 0 && fsync(fileno(file)) == 0 && rename(draft, path) == 0;
    if (!saved && (fetched || ferror(file)))
        error_set(error, "cannot write %s: %s", path, strerror(errno));
    *size = ftello(file);
    fclose(file);
    if (!saved)
        unlink(draft);
    return saved;
}

bool back_up(const struct invocation *invocation, struct error *error) {
    const char *path = invocation->operand;
    char log[PATH_MAX + 8];
    snprintf(log, sizeof log, "%s-wal", path);
    if (access(log, F_OK) == 0)
        return fail(error, "%s is a database that is in use, as %s shows", path, log);
    off_t size;
    if (!download(invocation->options, "/v1/backup", path, 0600, &size, error))
        return false;
    printf("%s holds the pool, in %.1f MB.\n", path, (double)size / 1e6);
    return true;
}

static struct path residues_path(const char *id) {
    struct path path = path_of("/v1/jobs/", id);
    size_t length = strlen(path.text);
    snprintf(path.text + length, sizeof path.text - length, "/residues");
    return path;
}

// As with `ecm -save`, a file that is there is kept: it may have cost days.
bool residues_can_save(const char *path, struct error *error) {
    FILE *file = fopen(path, "wxe");
    if (!file)
        return fail(error, "cannot write %s: %s", path,
                    errno == EEXIST ? "it exists, and is not overwritten" : strerror(errno));
    fclose(file);
    unlink(path);
    return true;
}

bool residues_save(const struct options *options, const char *id, struct error *error) {
    off_t size;
    if (!residues_can_save(options->save, error) ||
        !download(options, residues_path(id).text, options->save, 0666, &size, error))
        return false;
    if (size == 0)
        fprintf(stderr, "%s is empty, as no curve has left a residue.\n", options->save);
    return true;
}

bool fetch_residues(const struct invocation *invocation, struct error *error) {
    const struct options *options = invocation->options;
    const char *id = invocation->operand;
    return *options->save ? residues_save(options, id, error)
                          : session_download(options, residues_path(id).text, stdout, error);
}
