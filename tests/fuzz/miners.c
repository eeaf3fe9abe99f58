// What a miner sends the Stratum listener. Each line must get one well-formed reply, or end the
// connection. A reply that never comes shows as a time-out.
#include "proto/json.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/server.h"

// No input could guess its connection's extranonce, so this stands for it.
#define EXTRANONCE "@prefix@"

struct fuzzed_miner {
    int socket;
    char extranonce[sizeof EXTRANONCE];
    bool in_line; // The line that is being sent is not blank.
    size_t replies_owed, successes;
    struct received received;
    size_t taken; // How much of `received` has been read.
};

static void read_line(struct fuzzed_miner *miner, const char *text) {
    cJSON *message = json_parse(text, strlen(text), &(struct error){""});
    assert(message);
    const cJSON *result = cJSON_GetObjectItem(message, "result");
    const cJSON *error = cJSON_GetObjectItem(message, "error");
    if (!cJSON_HasObjectItem(message, "method")) {
        assert(miner->replies_owed > 0 && cJSON_HasObjectItem(message, "id"));
        assert(cJSON_IsObject(result) ? cJSON_IsNull(error) : cJSON_IsObject(error));
        miner->replies_owed--;
        miner->successes += cJSON_IsObject(result) != 0;
    }
    const char *id = cJSON_GetStringValue(cJSON_GetObjectItem(result, "id"));
    if (id)
        COPY_TEXT(miner->extranonce, id);
    cJSON_Delete(message);
}

static bool read_replies(struct fuzzed_miner *miner) {
    while (miner->replies_owed > 0) {
        if (!server_receive(miner->socket, &miner->received))
            return false;
        for (char *line, *end; (end = strchr(line = miner->received.text + miner->taken, '\n'));) {
            *end = '\0';
            read_line(miner, line);
            miner->taken += (size_t)(end + 1 - line);
        }
    }
    return true;
}

static bool send_piece(struct fuzzed_miner *miner, struct bytes piece) {
    enum { SIZE = sizeof EXTRANONCE - 1 };
    char *text = fuzz_text(piece.data, piece.size);
    for (char *at = text; (at = strstr(at, EXTRANONCE)); at += SIZE)
        memcpy(at, miner->extranonce, SIZE);
    for (const char *at = text; at < text + piece.size; at++) {
        miner->replies_owed += *at == '\n' && miner->in_line;
        miner->in_line = *at != '\n' && (miner->in_line || !*at || !strchr(" \t\r", *at));
    }
    bool sent = server_send(miner->socket, text, piece.size);
    free(text);
    return sent;
}

// Returns how many requests succeeded.
static size_t converse(struct bytes rest) {
    struct fuzzed_miner miner = {server_connect(PORT_STRATUM), EXTRANONCE};
    for (bool open = true; open && rest.size > 0;)
        open = send_piece(&miner, fuzz_next_piece(&rest)) && read_replies(&miner);
    close(miner.socket);
    free(miner.received.text);
    return miner.successes;
}

// If a share could no longer be earned, the fuzzing would be shallow and nothing would say so.
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    server_start("qpow");
    char text[512];
    snprintf(text, sizeof text,
             "{\"method\":\"login\",\"params\":{\"login\":\"default.rig\",\"pass\":\"%s\"}}\n%c"
             "{\"method\":\"submit\",\"params\":{\"job_id\":\"1\",\"nonce\":\"%s%0120d\"}}\n",
             FUZZ_WORKER_TOKEN, PIECE_END, EXTRANONCE, 0);
    require(converse((struct bytes){(uint8_t *)text, strlen(text)}) == 2, "a share is refused");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    converse((struct bytes){data, size});
    return 0;
}
