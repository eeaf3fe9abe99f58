// GET /v1/jobs/{job}/residues. Each piece is read when the last has been sent, so neither memory
// nor a transaction grows with the job, or waits for a slow client.
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"
#include "db/ecm/query.h"
#include "server/http/route.h"

struct download {
    struct reading reading;
    struct http_request *request;
    struct curve_name last;
    enum residues_state state;
    bool begun, broken;
    char *text;
    size_t size, sent;
};

static void free_download(void *context) {
    struct download *download = context;
    free(download->text);
    free(download);
}

static void read_piece(struct reading *reading, struct db *db) {
    struct download *download = CONTAINER_OF(reading, struct download, reading);
    struct text_buffer buffer;
    download->state = query_residues(db, &download->last, text_buffer_open(&buffer));
    free(download->text);
    download->text = text_buffer_close(&buffer);
    download->size = buffer.size;
    download->sent = 0;
}

// An error leaves out HTTP's final chunk, so the client knows that the text is incomplete.
static ssize_t send_some(void *context, uint64_t offset, char *bytes, size_t room) {
    struct download *download = context;
    if (download->broken)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t size = MIN(room, download->size - download->sent);
    memcpy(bytes, download->text + download->sent, size);
    download->sent += size;
    if (size > 0)
        return (ssize_t)size;
    if (download->state == RESIDUES_ENDED)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (download->state != RESIDUES_MORE || !http_hold_stream(download->request))
        return MHD_CONTENT_READER_END_WITH_ERROR;
    reader_add(request_modules(download->request)->services.reader, &download->reading);
    return 0;
}

// Returns whether the request has taken the download.
static bool begin(struct download *download, const struct error *error) {
    struct http_request *request = download->request;
    if (error)
        http_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "unavailable", "%s", error->message);
    else if (download->state == RESIDUES_UNKNOWN_JOB)
        http_refuse(request, MHD_HTTP_NOT_FOUND, "unknown_job", "no job was posted with that id");
    else if (download->state == RESIDUES_OTHER_JOB)
        http_refuse(request, MHD_HTTP_CONFLICT, "conflict", "only a factoring job has residues");
    else if (download->state == RESIDUES_SEARCH)
        http_refuse(request, MHD_HTTP_CONFLICT, "conflict",
                    "a search keeps no residues: post a job with given bounds for those");
    else if (download->state == RESIDUES_GONE)
        http_refuse(request, MHD_HTTP_GONE, "gone",
                    "the job ended longer ago than --keep-days, and its residues are removed");
    else
        return http_send_stream(request, "text/plain; charset=utf-8", send_some, free_download,
                                download);
    return false;
}

static void take_piece(struct reading *reading, const struct error *error) {
    struct download *download = CONTAINER_OF(reading, struct download, reading);
    download->broken = error;
    if (download->begun)
        http_resume(download->request);
    else if (!(download->begun = begin(download, error)))
        free_download(download);
}

static void get_residues(struct http_request *request, struct query *query) {
    struct download *download = allocate(sizeof *download);
    *download = (struct download){{read_piece, take_piece}, request, {.job = request->id}};
    reader_add(request_modules(request)->services.reader, &download->reading);
}

const struct route residue_routes[] = {
    {"GET", "/v1/jobs/{job}/residues", ACCESS_READ, PARAMETERS_NONE, get_residues},
    {0},
};
