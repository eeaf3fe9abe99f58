// `adit-worker join`: from a newly installed package to a running service.
#include <errno.h>
#include <grp.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "common/memory.h"
#include "worker/options.h"

// As deploy/systemd has them. The service's group has the service's name.
#define SERVICE "adit-worker"
#define FOLDER "/etc/adit"
#define SETTINGS_FILE FOLDER "/worker.ini"
#define TOKEN_FILE FOLDER "/worker.token"
#define CA_FILE FOLDER "/worker-ca.pem"

enum { CALL_SECONDS = 15, AUTHORITIES_MAX = 1 << 20 };

// It is no argument, as those are seen by ps and logged by sudo.
static bool ask_for_token(char token[TOKEN_MAX], struct error *error) {
    char text[4096] = "";
    if (isatty(STDIN_FILENO)) {
        const char *typed = getpass("Token: ");
        COPY_TEXT(text, typed ? typed : "");
    } else if (!file_read_stream(stdin, "standard input", text, sizeof text, error)) {
        return false;
    }
    return file_parse_token(text, "standard input", token, error);
}

// An empty request for work changes nothing, and is found wanting only after its token has passed.
static bool try_token(const char *url, const struct trust *trust, const char *token,
                      struct error *error) {
    struct client *client = client_open(ADIT_SERVER, url, token);
    client_trust(client, trust);
    struct call call = {0};
    client_start(client, &call, "POST", "/v1/work", cJSON_CreateObject(), CALL_SECONDS);
    while (call.state == CALL_RUNNING)
        client_wait(client, -1, CALL_SECONDS);
    bool passed = call.status == 400 && call.explained;
    if (call_succeeded(&call))
        error_set(error, "%s is not " ADIT_SERVER, url);
    else if (!passed)
        *error = call.error;
    client_end(client, &call);
    client_close(client);
    return passed;
}

static bool make_folder(struct error *error) {
    umask(022);
    return ((mkdir(FOLDER, 0755) == 0 || errno == EEXIST) && access(FOLDER, W_OK) == 0) ||
           fail(error, "cannot write in " FOLDER ": %s%s", strerror(errno),
                geteuid() == 0 ? "" : ". Run this with sudo");
}

// For root to change, and for the service to read.
static bool save(const char *path, const char *text, struct error *error) {
    const struct group *group = getgrnam(SERVICE);
    return file_write_text(path, text, error) &&
           (!group || (chown(path, (uid_t)-1, group->gr_gid) == 0 && chmod(path, 0640) == 0) ||
            fail(error, "cannot let the service read %s: %s", path, strerror(errno)));
}

// The service sees no home folders.
static bool copy_authorities(const char *path, struct error *error) {
    char *text = allocate(AUTHORITIES_MAX);
    bool copied = file_read_text(path, text, AUTHORITIES_MAX, error) && save(CA_FILE, text, error);
    free(text);
    return copied;
}

static bool save_all(const struct options *options, const char *token, struct error *error) {
    char servers[SERVERS_MAX * SERVER_URL_MAX] = "", line[TOKEN_MAX + 1];
    for (size_t i = 0, used = 0; i < options->servers.count; i++, used = strlen(servers))
        snprintf(servers + used, sizeof servers - used, "%s%s", i ? "," : "",
                 options->servers.urls[i]);
    snprintf(line, sizeof line, "%s\n", token);
    const char *authorities = options->trust.ca_file;
    const struct setting_change changes[] = {
        {"server", servers},
        {"token-file", TOKEN_FILE},
        {"pin", options->trust.pin},
        {"ca-file", *authorities ? CA_FILE : ""},
        {*options->name ? "name" : NULL, options->name},
        {0},
    };
    char *settings = settings_edit_file(SETTINGS_FILE, "worker", changes, error);
    bool saved = settings && (!*authorities || copy_authorities(authorities, error)) &&
                 save(TOKEN_FILE, line, error) && save(SETTINGS_FILE, settings, error);
    free(settings);
    return saved;
}

static bool systemctl(char *verb) {
    char *argv[] = {"systemctl", "--quiet", verb, SERVICE, NULL};
    pid_t process;
    int status;
    return posix_spawnp(&process, *argv, NULL, NULL, argv, environ) == 0 &&
           waitpid(process, &status, 0) == process && status == 0;
}

// The restart lasts until the pool has admitted a device, or has refused them all.
static bool start_service(struct error *error) {
    if (sd_booted() <= 0) {
        puts("This host does not run systemd. Start: adit-worker --config " SETTINGS_FILE);
        return true;
    }
    if (!systemctl("enable") || !systemctl("restart"))
        return fail(error, "the service has not started: see journalctl -e -u " SERVICE);
    puts("This host is working for the pool. Its log: journalctl -f -u " SERVICE);
    return true;
}

bool run_join(const struct invocation *invocation, struct error *error) {
    const struct options *options = invocation->options;
    char token[TOKEN_MAX];
    if (!make_folder(error) || !ask_for_token(token, error))
        return false;
    for (size_t i = 0; i < options->servers.count; i++)
        if (!try_token(options->servers.urls[i], &options->trust, token, error))
            return fail(error, "%s. Nothing has been changed", error->message);
    if (!save_all(options, token, error))
        return false;
    puts("The token is good, and the settings are in " SETTINGS_FILE ".");
    fflush(stdout);
    return start_service(error);
}
