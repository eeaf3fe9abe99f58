#include "worker/state/checkpoint_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"
#include "common/random.h"
#include "worker/device/tuning_cache.h"

// A file is named by a random number, as a batch's id is whatever text a server chose.
#define NAME_FORMAT "batch-%s.ecm"
#define NAME_PATTERN "batch-????????????????.ecm"

struct checkpoint_path {
    char text[CHECKPOINT_FOLDER_MAX + NAME_MAX + 1];
};

static struct checkpoint_path path_of(const struct checkpoint_folder *folder, const char *name) {
    struct checkpoint_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder->path, name);
    return path;
}

static struct short_text new_name(void) {
    uint8_t number[8];
    char digits[2 * sizeof number + 1];
    random_fill(number, sizeof number);
    hex_encode(number, sizeof number, digits);
    struct short_text name;
    snprintf(name.text, sizeof name.text, NAME_FORMAT, digits);
    return name;
}

static bool locate(struct checkpoint_folder *folder, struct error *error) {
    char cache[CACHE_FOLDER_MAX];
    if (!tuning_cache_folder(folder->options->cache_dir, cache, error))
        return false;
    snprintf(folder->path, sizeof folder->path, "%s/checkpoints/%s", cache, folder->worker);
    return true;
}

// A file system that has no locks is used without one.
static bool lock(struct checkpoint_folder *folder, struct error *error) {
    if (folder->locked)
        return true;
    folder->lock = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->lock < 0)
        return fail(error, "cannot open %s: %s", folder->path, strerror(errno));
    folder->locked = flock(folder->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
    if (!folder->locked)
        close(folder->lock);
    return folder->locked ||
           fail(error, "another worker of the same name is using %s", folder->path);
}

static bool find_server(const struct checkpoint_folder *folder, const struct checkpoint *saved,
                        size_t *server, struct error *error) {
    if (strcmp(saved->worker, folder->worker) != 0)
        return fail(error, "it belongs to %s", saved->worker);
    const struct server_list *servers = &folder->options->servers;
    for (*server = 0; *server < servers->count; ++*server)
        if (strcmp(checkpoint_server(servers->urls[*server]).text, saved->server.text) == 0)
            return true;
    return fail(error, "its server is not in --server");
}

static bool load(const struct checkpoint_folder *folder, const char *name,
                 struct batch_queue *batches, struct error *error) {
    if (fnmatch(NAME_PATTERN, name, 0) != 0)
        return fail(error, "it was never completed");
    struct checkpoint saved;
    if (!checkpoint_read(path_of(folder, name).text, &saved, error))
        return false;
    size_t server;
    bool ours = find_server(folder, &saved, &server, error);
    if (ours) {
        struct held_batch *held = batch_queue_add(batches, &saved.batch, server, 0);
        held->state = saved.results.count > 0 ? HELD_FINISHED : HELD_SHELVED;
        held->results = saved.results;
        held->done = saved.done;
        held->worth_saving = true;
        snprintf(held->checkpoint.text, sizeof held->checkpoint.text, "%.39s", name);
        log_info("%s has a checkpoint of batch %s, at %.1f%%", folder->worker, held->batch.id,
                 100 * held->done);
        saved = (struct checkpoint){.state = saved.state};
    }
    checkpoint_destroy(&saved);
    return ours;
}

// A write that was cut short leaves a file with more after its name.
static int is_checkpoint(const struct dirent *entry) {
    return fnmatch(NAME_PATTERN "*", entry->d_name, 0) == 0;
}

static void warn(struct checkpoint_folder *folder, const struct error *error) {
    if (!folder->warned)
        log_warning("%s cannot keep checkpoints, and factors on: %s", folder->worker,
                    error->message);
    folder->warned = true;
}

// The process before this one may still be saving as it stops.
static bool wait_for_lock(struct checkpoint_folder *folder, unsigned seconds, struct error *error) {
    for (unsigned waited = 0; !lock(folder, error); waited++) {
        if (waited == seconds)
            return false;
        if (waited == 0)
            log_info("%s waits for its checkpoints: %s", folder->worker, error->message);
        sleep(1);
    }
    return true;
}

void checkpoint_folder_open(struct checkpoint_folder *folder, const struct worker_options *options,
                            const char *worker, unsigned wait_seconds,
                            struct batch_queue *batches) {
    *folder = (struct checkpoint_folder){options, worker};
    if (!locate(folder, &folder->nowhere) || access(folder->path, F_OK) != 0)
        return;
    struct error error;
    if (!wait_for_lock(folder, wait_seconds, &error)) {
        warn(folder, &error);
        return;
    }
    struct dirent **entries = NULL;
    int count = scandir(folder->path, &entries, is_checkpoint, NULL);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!load(folder, name, batches, &error)) {
            log_warning("%s drops the checkpoint %s: %s", worker, path_of(folder, name).text,
                        error.message);
            unlink(path_of(folder, name).text);
        }
        free(entries[i]);
    }
    free(entries);
}

void checkpoint_folder_close(struct checkpoint_folder *folder) {
    if (folder->locked)
        close(folder->lock);
    folder->locked = false;
}

struct short_text checkpoint_folder_save(struct checkpoint_folder *folder,
                                         const struct held_batch *held, void *state,
                                         size_t state_size) {
    struct checkpoint checkpoint = {
        .server = checkpoint_server(folder->options->servers.urls[held->server]),
        .batch = held->batch,
        .done = held->done,
        .results = held->results,
        .state = state,
        .state_size = state_size,
    };
    COPY_TEXT(checkpoint.worker, folder->worker);
    struct short_text name = held_batch_is_saved(held) ? held->checkpoint : new_name();
    struct error error = folder->nowhere;
    if (!*folder->path || !file_make_folder(folder->path, &error) || !lock(folder, &error) ||
        !checkpoint_write(path_of(folder, name.text).text, &checkpoint, &error)) {
        warn(folder, &error);
        return held->checkpoint;
    }
    if (file_sync_folder(folder->path, &error))
        folder->warned = false;
    else
        warn(folder, &error);
    log_info("%s has saved batch %s, at %.1f%%", folder->worker, held->batch.id, 100 * held->done);
    return name;
}

bool checkpoint_folder_read(const struct checkpoint_folder *folder, const struct held_batch *held,
                            struct checkpoint *checkpoint, struct error *error) {
    return checkpoint_read(path_of(folder, held->checkpoint.text).text, checkpoint, error);
}

void checkpoint_folder_remove(const struct checkpoint_folder *folder, struct held_batch *held) {
    if (held_batch_is_saved(held))
        unlink(path_of(folder, held->checkpoint.text).text);
    *held->checkpoint.text = '\0';
}
