// The commands that look after a farm: pausing its workers, testing its alerts and backing it up.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/ctl/commands.h"

static bool control(const struct invocation *invocation, const char *state, struct error *error) {
    const struct options *options = invocation->options;
    const char *name = invocation->operand;
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, strchr(name, '/') ? "worker" : "host", name);
    cJSON_AddStringToObject(body, "control", state);
    cJSON *reply = session_call(options, "POST", "/v1/controls", body, error);
    if (!reply)
        return false;
    double count = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(reply, "workers"));
    if (options->json)
        json_print_line(reply);
    else
        printf("%.0f %s %s.\n", count, count == 1 ? "worker is" : "workers are", state);
    cJSON_Delete(reply);
    return true;
}

bool pause_workers(const struct invocation *invocation, struct error *error) {
    return control(invocation, "paused", error);
}

bool resume_workers(const struct invocation *invocation, struct error *error) {
    return control(invocation, "running", error);
}

bool drain_workers(const struct invocation *invocation, struct error *error) {
    return control(invocation, "draining", error);
}

bool test_alert(const struct invocation *invocation, struct error *error) {
    const struct options *options = invocation->options;
    cJSON *alert = session_call(options, "POST", "/v1/alerts/test", cJSON_CreateObject(), error);
    if (!alert)
        return false;
    if (options->json)
        json_print_line(alert);
    else
        puts("A test is on its way. If it does not arrive, the server's log says why.");
    cJSON_Delete(alert);
    return true;
}

// An earlier backup of the same name is replaced only by a whole one.
bool back_up(const struct invocation *invocation, struct error *error) {
    const char *path = invocation->operand;
    char draft[PATH_MAX + 8];
    snprintf(draft, sizeof draft, "%s-wal", path);
    if (access(draft, F_OK) == 0)
        return fail(error, "%s is a database that is in use, as %s shows", path, draft);
    snprintf(draft, sizeof draft, "%s.part", path);
    unlink(draft); // An interrupted backup leaves one.
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL, 0600);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!file)
        return fail(error, "cannot write %s: %s", path, strerror(errno));
    bool fetched = session_download(invocation->options, "/v1/backup", file, error);
    bool written =
        fetched && fflush(file) == 0 && fsync(descriptor) == 0 && rename(draft, path) == 0;
    if (written)
        printf("%s holds the pool, in %.1f MB.\n", path, (double)ftello(file) / 1e6);
    else if (fetched || ferror(file))
        error_set(error, "cannot write %s: %s", path, strerror(errno));
    fclose(file);
    if (!written)
        unlink(draft);
    return written;
}
