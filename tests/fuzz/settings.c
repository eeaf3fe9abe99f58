// The server's settings file, with its upstreams.
#include "server/main/options.h"
#include "tests/fuzz/fuzz.h"

static bool read_options(const char *path, struct server_options *options, struct error *error) {
    struct settings_reader reader = {
        .table = server_settings,
        .section = "server",
        .upstreams = &server_upstreams,
        .command = 1,
        .options = options,
    };
    require(settings_apply_defaults(server_settings, options, error), "a default is refused");
    return settings_read_file(&reader, path, error) && options_complete(options, error);
}

// The sanitizers cannot see one field run into the next.
static void check_fields(const struct setting *table, const void *options) {
    for (const struct setting *setting = table; setting->name; setting++) {
        const void *field = (const char *)options + setting->offset;
        if (setting->parse == setting_text)
            assert(memchr(field, '\0', setting->size));
        if (setting->parse == setting_whole)
            assert(*(const uint64_t *)field <= setting->max);
        if (setting->parse == setting_real)
            assert(*(const double *)field >= 0 && *(const double *)field <= (double)setting->max);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct fuzz_file file = fuzz_file(data, size);
    struct server_options *options = allocate(sizeof *options);
    struct error error = {""};
    if (read_options(file.path, options, &error)) {
        check_fields(server_settings, options);
        for (const struct upstream_settings *next = options->upstreams; *next->section.name;
             next++) {
            assert(next->kind && (*next->address.host || *next->rpc));
            check_fields(upstream_setting_table, next);
        }
    } else {
        assert(*error.message);
    }
    free(options);
    close(file.descriptor);
    return 0;
}
