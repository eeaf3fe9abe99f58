#include "worker/ecm/workload.h"

#include "worker/ecm/self_test.h"

static size_t kernels(const struct workload *workload, struct kernel_choice choices[KERNELS_MAX]) {
    const struct ecm_context *context = workload->subject;
    return context->backend->kernel(context->device, context->width, &choices[0]) ? 1 : 0;
}

static bool prepare(const struct workload *workload, struct error *error) {
    const struct ecm_context *context = workload->subject;
    return context->backend->prepare(context->device, context->width, workload->config, error);
}

static bool self_test(const struct workload *workload, struct error *error) {
    return ecm_self_test_run(workload->subject, error);
}

static bool measure(const struct workload *workload, double seconds, struct error *error) {
    return ecm_self_test_speed(workload->subject, &workload->config->speed, error);
}

struct workload ecm_workload(struct ecm_context *context) {
    static const struct workload_kind kind = {kernels, prepare, self_test, measure, .margin = 0.01};
    struct workload workload = {&kind, context, context->device, &context->config};
    snprintf(workload.name, sizeof workload.name, "ecm at %u bits", context->width);
    snprintf(workload.cache_name, sizeof workload.cache_name, "ecm%u", context->width);
    return workload;
}
