// A Quantus block's events and its runtime's metadata. An input is two bytes for the length of the
// events, those, and then the metadata.
#include <sys/param.h>

#include "server/upstream/quantus/reward.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    size_t events_size = MIN((size_t)(data[0] | data[1] << 8), size - 2);
    size_t metadata_size = size - 2 - events_size;
    uint8_t *events = (uint8_t *)fuzz_text(&data[2], events_size);
    struct scale_registry registry;
    struct error error = {""};
    uint128 reward;
    if (scale_registry_read(&registry, &data[2 + events_size], metadata_size, &error) &&
        reward_from_events(&registry, events, events_size, &reward, &error)) {
        // Only the whole of the events gives a reward.
        assert(!reward_from_events(&registry, events, events_size - 1, &reward, &error));
        assert(!reward_from_events(&registry, events, events_size + 1, &reward, &error));
    }
    assert(*error.message);
    scale_registry_destroy(&registry);
    free(events);
    return 0;
}
