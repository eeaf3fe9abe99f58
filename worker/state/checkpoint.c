#include "worker/state/checkpoint.h"

#include <gnutls/crypto.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"

enum { FORMAT = 1, CHECKSUM_SIZE = 32, SERVER_DIGEST_SIZE = 16 };

static void checksum(const struct iovec *parts, size_t count, uint8_t sum[CHECKSUM_SIZE]) {
    gnutls_hash_hd_t hash;
    require(gnutls_hash_init(&hash, GNUTLS_DIG_SHA256) == 0, "GnuTLS cannot hash");
    for (size_t i = 0; i < count; i++)
        require(gnutls_hash(hash, parts[i].iov_base, parts[i].iov_len) == 0, "GnuTLS cannot hash");
    gnutls_hash_deinit(hash, sum);
}

struct short_text checkpoint_server(const char *url) {
    uint8_t sum[CHECKSUM_SIZE];
    checksum(&(struct iovec){(void *)url, strlen(url)}, 1, sum);
    struct short_text server;
    hex_encode(sum, SERVER_DIGEST_SIZE, server.text);
    return server;
}

static char *print_header(const struct checkpoint *checkpoint) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "format", FORMAT);
    cJSON_AddNumberToObject(json, "stage2", ECM_STAGE2_VERSION);
    cJSON_AddStringToObject(json, "worker", checkpoint->worker);
    cJSON_AddStringToObject(json, "server", checkpoint->server.text);
    cJSON_AddNumberToObject(json, "done", checkpoint->done);
    cJSON_AddItemToObject(json, "batch", curve_batch_encode(&checkpoint->batch));
    if (checkpoint->results.count > 0) {
        struct batch_results results = checkpoint->results;
        COPY_TEXT(results.worker, checkpoint->worker);
        COPY_TEXT(results.batch, checkpoint->batch.id);
        cJSON_AddItemToObject(json, "results", batch_results_encode(&results));
    }
    char *text = json_print(json);
    cJSON_Delete(json);
    return text;
}

bool checkpoint_write(const char *path, const struct checkpoint *checkpoint, struct error *error) {
    char *header = print_header(checkpoint);
    uint8_t sum[CHECKSUM_SIZE];
    struct iovec parts[] = {
        {header, strlen(header) + 1},
        {checkpoint->state, checkpoint->state_size},
        {sum, sizeof sum},
    };
    checksum(parts, COUNT_OF(parts) - 1, sum);
    bool written = file_write(path, parts, COUNT_OF(parts), error);
    free(header);
    return written;
}

static bool decode_header(const cJSON *json, struct checkpoint *checkpoint, struct error *error) {
    struct json_reader reader = {json, error, false};
    if (json_count(&reader, "format", 0, UINT32_MAX) != FORMAT)
        return fail(error, "it is from another version of adit-worker");
    uint32_t stage2 = json_count(&reader, "stage2", 0, UINT32_MAX);
    json_worker(&reader, checkpoint->worker);
    json_text(&reader, "server", checkpoint->server.text, sizeof checkpoint->server.text);
    checkpoint->done = json_real(&reader, "done", 0, 1);
    const cJSON *batch = json_object(&reader, "batch"), *results = json_find(json, "results");
    if (reader.failed || !curve_batch_decode(batch, &checkpoint->batch, error) ||
        (results && !batch_results_decode(results, &checkpoint->results, error)))
        return false;
    if (checkpoint->batch.b2 && stage2 != ECM_STAGE2_VERSION)
        return fail(error, "it is for another version of stage 2");
    return !results || checkpoint->results.count == checkpoint->batch.curves ||
           fail(error, "it does not have one result for each curve");
}

static bool decode(char *bytes, size_t size, struct checkpoint *checkpoint, struct error *error) {
    uint8_t sum[CHECKSUM_SIZE];
    if (size < sizeof sum)
        return fail(error, "it is damaged");
    size -= sizeof sum;
    checksum(&(struct iovec){bytes, size}, 1, sum);
    size_t header_size = strnlen(bytes, size);
    if (memcmp(sum, bytes + size, sizeof sum) != 0 || header_size == size)
        return fail(error, "it is damaged");
    cJSON *json = json_parse(bytes, header_size, error);
    bool decoded = json && decode_header(json, checkpoint, error);
    cJSON_Delete(json);
    // The state moves to the front of the file's buffer, which the checkpoint owns.
    checkpoint->state_size = size - header_size - 1;
    memmove(bytes, bytes + header_size + 1, checkpoint->state_size);
    return decoded;
}

bool checkpoint_read(const char *path, struct checkpoint *checkpoint, struct error *error) {
    gnutls_datum_t file;
    if (gnutls_load_file(path, &file) != 0)
        return fail(error, "it cannot be read");
    *checkpoint = (struct checkpoint){.state = file.data};
    if (decode(checkpoint->state, file.size, checkpoint, error))
        return true;
    checkpoint_destroy(checkpoint);
    return false;
}

void checkpoint_destroy(struct checkpoint *checkpoint) {
    curve_batch_destroy(&checkpoint->batch);
    batch_results_destroy(&checkpoint->results);
    gnutls_free(checkpoint->state);
    *checkpoint = (struct checkpoint){0};
}
