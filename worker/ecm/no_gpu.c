// Until there is a kernel, a GPU has no backend of its own.
#include "worker/ecm/backend.h"

static size_t no_shapes(struct device *device, unsigned width,
                        struct setup shapes[ECM_SHAPES_MAX]) {
    return 0;
}

static bool no_fit(struct device *device, unsigned width, struct setup *setup,
                   struct error *error) {
    return fail(error, "this build has no GPU kernel for ecm");
}

const struct ecm_backend *ecm_gpu_backend(void) {
    static const struct ecm_backend backend = {.shapes = no_shapes, .fit = no_fit};
    return &backend;
}
