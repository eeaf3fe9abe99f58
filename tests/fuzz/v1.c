// What a miner of Stratum v1 sends. Every line that comes back must be a JSON object, and the
// connection must go on answering, or end.
#include "proto/json.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/server.h"

#define LOG_IN                                                                                     \
    "{\"id\":1,\"method\":\"mining.subscribe\"}\n{\"id\":2,\"method\":\"mining.authorize\","       \
    "\"params\":[\"default.rig\",\"" FUZZ_WORKER_TOKEN "\"]}\n"

// Shares are answered out of turn, so this last request marks the end of an input's other answers.
#define LAST "\n{\"id\":\"the end\",\"method\":\"mining.extranonce.subscribe\"}\n"

static bool converse(bool log_in, const uint8_t *data, size_t size) {
    int socket = server_connect(PORT_STRATUM);
    struct received received = {0};
    bool open = (!log_in || server_send(socket, LOG_IN, strlen(LOG_IN))) &&
                server_send(socket, data, size) && server_send(socket, LAST, strlen(LAST));
    while (open && !(received.text && strstr(received.text, "\"the end\"")))
        open = server_receive(socket, &received);
    bool has_job = received.text && strstr(received.text, "\"method\":\"mining.notify\"");
    for (char *line = received.text, *end; line && (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        cJSON *message = json_parse(line, (size_t)(end - line), &(struct error){""});
        assert(cJSON_HasObjectItem(message, "id"));
        cJSON_Delete(message);
    }
    close(socket);
    free(received.text);
    return has_job;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    server_start("blake512"); // Quark's form of header, and a quicker hash.
    require(converse(true, (const uint8_t *)"", 0), "a miner gets no job");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    converse(size > 0 && data[0] == '\n', data, size);
    return 0;
}
