// The start of a file that `adit-worker commit` is given.
#include <sys/param.h>

#include "tests/fuzz/fuzz.h"
#include "worker/commands/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size = MIN(size, NPY_HEADER_MAX);
    struct npy_header header;
    struct error error = {""};
    if (!npy_recognise(data, size))
        return 0;
    if (npy_parse(data, size, &header, &error)) {
        assert(header.size <= size && header.rank >= 1 && header.rank <= NPY_RANK_MAX);
        // Nothing after the header counts, and all of the header does.
        struct npy_header again;
        assert(npy_parse(data, header.size, &again, &error));
        assert(memcmp(again.shape, header.shape, sizeof header.shape) == 0);
        assert(!npy_parse(data, header.size - 1, &again, &error));
    }
    // A message goes to terminals as it is.
    struct error plain = error;
    text_to_ascii(plain.message);
    assert(*error.message && strcmp(plain.message, error.message) == 0);
    return 0;
}
