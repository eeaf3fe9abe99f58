#include "db/reader.h"

#include <stdlib.h>

#include "common/memory.h"

// Each connection takes one of libuv's threads while it runs a query. The time limit keeps one
// query from holding the write-ahead log open.
enum { LANES = 2, WAITING_MAX = 4096, QUERY_SECONDS = 10 };

struct lane {
    struct reader *reader;
    struct db *db;
    uv_work_t work;
    struct reading *reading;
    bool succeeded;
    struct error error;
};

struct reader {
    uv_loop_t *loop;
    struct lane lanes[LANES];
    STAILQ_HEAD(, reading) waiting;
    size_t waiting_count;
};

static void run(uv_work_t *work) {
    struct lane *lane = CONTAINER_OF(work, struct lane, work);
    db_begin(lane->db, QUERY_SECONDS);
    lane->reading->run(lane->reading, lane->db);
    lane->succeeded = db_commit(lane->db, &lane->error);
}

static void finish(uv_work_t *work, int status);

static struct reading *take_waiting(struct reader *reader) {
    struct reading *reading = STAILQ_FIRST(&reader->waiting);
    if (reading) {
        STAILQ_REMOVE_HEAD(&reader->waiting, link);
        reader->waiting_count--;
    }
    return reading;
}

static void fill_lanes(struct reader *reader) {
    for (struct lane *lane = reader->lanes; lane < reader->lanes + LANES; lane++)
        if (!lane->reading && (lane->reading = take_waiting(reader)))
            uv_queue_work(reader->loop, &lane->work, run, finish);
}

static void finish(uv_work_t *work, int status) {
    struct lane *lane = CONTAINER_OF(work, struct lane, work);
    lane->reading->done(lane->reading, lane->succeeded ? NULL : &lane->error);
    lane->reading = NULL;
    fill_lanes(lane->reader);
}

struct reader *reader_open(uv_loop_t *loop, const char *path, struct error *error) {
    struct reader *reader = allocate(sizeof *reader);
    reader->loop = loop;
    STAILQ_INIT(&reader->waiting);
    for (struct lane *lane = reader->lanes; lane < reader->lanes + LANES; lane++) {
        lane->reader = reader;
        if (!(lane->db = db_open_readonly(path, error))) {
            reader_close(reader);
            return NULL;
        }
    }
    return reader;
}

void reader_dismiss(struct reader *reader) {
    for (struct reading *reading; (reading = take_waiting(reader));)
        reading->done(reading, &(struct error){"the server is stopping"});
    for (size_t i = 0; i < LANES; i++)
        db_interrupt(reader->lanes[i].db);
}

void reader_close(struct reader *reader) {
    for (size_t i = 0; i < LANES && reader->lanes[i].db; i++)
        db_close(reader->lanes[i].db);
    free(reader);
}

void reader_add(struct reader *reader, struct reading *reading) {
    if (reader->waiting_count == WAITING_MAX) {
        reading->done(reading, &(struct error){"too many queries are waiting"});
        return;
    }
    STAILQ_INSERT_TAIL(&reader->waiting, reading, link);
    reader->waiting_count++;
    fill_lanes(reader);
}
