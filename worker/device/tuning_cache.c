#include "worker/device/tuning_cache.h"

#include <gnutls/crypto.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "proto/json.h"

static struct short_text digest(const void *bytes, size_t size) {
    uint8_t hash[32];
    require(gnutls_hash_fast(GNUTLS_DIG_SHA256, bytes, size, hash) == 0, "GnuTLS cannot hash");
    struct short_text result;
    hex_encode(hash, 8, result.text);
    return result;
}

struct entry {
    char folder[PATH_MAX - 64], path[PATH_MAX];
    struct short_text build;
};

static bool find_entry(const char *folder, const struct device *device, const char *name,
                       struct entry *entry, struct error *error) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (*folder)
        COPY_TEXT(entry->folder, folder);
    else if (cache && *cache)
        snprintf(entry->folder, sizeof entry->folder, "%s/adit", cache);
    else if (home && *home)
        snprintf(entry->folder, sizeof entry->folder, "%s/.cache/adit", home);
    else
        return fail(error, "there is no home folder: give --cache-dir");
    char card[sizeof device->model + 16];
    snprintf(card, sizeof card, "%s/%u", device->model, device->multiprocessors);
    snprintf(entry->path, sizeof entry->path, "%s/%.20s-%.16s.json", entry->folder, name,
             digest(card, strlen(card)).text);

    gnutls_datum_t program;
    if (gnutls_load_file("/proc/self/exe", &program) != 0)
        return fail(error, "cannot read this program, to tell which build it is");
    entry->build = digest(program.data, program.size);
    gnutls_free(program.data);
    return true;
}

// Of every other field, so that a changed digit shows as damage.
static struct short_text checksum(const cJSON *json) {
    char *text = json_print(json);
    struct short_text sum = digest(text, strlen(text));
    free(text);
    return sum;
}

static bool decode(cJSON *json, const struct entry *entry, const struct device *device,
                   struct setup *setup, struct error *error) {
    struct json_reader reader = {json, error, false};
    struct short_text sum;
    json_text(&reader, "checksum", sum.text, sizeof sum.text);
    cJSON_DeleteItemFromObjectCaseSensitive(json, "checksum");
    *setup = (struct setup){
        .block = (unsigned)json_whole(&reader, "block", 0, UINT16_MAX),
        .grid = (unsigned)json_whole(&reader, "grid", 0, UINT16_MAX),
        .launch_seconds = (double)json_whole(&reader, "launch_microseconds", 0, 10000) / 1e6,
        .speed = (double)json_whole(&reader, "per_second", 1, UINT64_MAX),
    };
    json_text(&reader, "kernel", setup->kernel, sizeof setup->kernel);
    if (reader.failed || strcmp(sum.text, checksum(json).text) != 0)
        return fail(error, "%s is damaged", entry->path);
    if (strcmp(json_string(&reader, "driver"), device->driver) != 0)
        return fail(error, "the driver has changed");
    return strcmp(json_string(&reader, "build"), entry->build.text) == 0 ||
           fail(error, "adit-worker has changed");
}

bool tuning_cache_load(const char *folder, const struct device *device, const char *name,
                       struct setup *setup, struct error *error) {
    struct entry entry;
    char text[4096];
    if (!find_entry(folder, device, name, &entry, error))
        return false;
    if (access(entry.path, F_OK) != 0)
        return fail(error, "this is its first start");
    cJSON *json = file_read_text(entry.path, text, sizeof text, error)
                      ? json_parse(text, strlen(text), error)
                      : NULL;
    bool loaded = json ? decode(json, &entry, device, setup, error)
                       : fail(error, "%s is damaged", entry.path);
    cJSON_Delete(json);
    return loaded;
}

bool tuning_cache_save(const char *folder, const struct device *device, const char *name,
                       const struct setup *setup, struct error *error) {
    struct entry entry;
    if (!find_entry(folder, device, name, &entry, error) || !file_make_folder(entry.folder, error))
        return false;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "model", device->model);
    cJSON_AddStringToObject(json, "driver", device->driver);
    cJSON_AddStringToObject(json, "build", entry.build.text);
    cJSON_AddStringToObject(json, "kernel", setup->kernel);
    json_put_whole(json, "block", setup->block);
    json_put_whole(json, "grid", setup->grid);
    json_put_whole(json, "launch_microseconds", (uint64_t)(setup->launch_seconds * 1e6));
    json_put_whole(json, "per_second", (uint64_t)setup->speed);
    cJSON_AddStringToObject(json, "checksum", checksum(json).text);
    char *text = cJSON_Print(json);
    require(text, "out of memory");
    bool saved = file_write_text(entry.path, text, error);
    free(text);
    cJSON_Delete(json);
    return saved;
}
