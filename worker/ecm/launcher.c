#include "worker/ecm/launcher.h"

#include <math.h>
#include <sys/param.h>

#include "kernels/ecm/cost.h"

enum { GROWTH_MAX = 4 }; // A launch is at most this many times as long as the one before.

void ecm_launcher_init(struct ecm_launcher *launcher, const struct ecm_context *context,
                       struct ecm_ladder *ladder, const struct ecm_exponent *exponent,
                       struct ecm_stage2 *stage2, struct ecm_position position) {
    const struct launch_config *config = &context->config;
    struct ecm_bounds bounds = stage2->plan.bounds;
    *launcher = (struct ecm_launcher){
        .context = context,
        .ladder = ladder,
        .exponent = exponent,
        .stage2 = stage2,
        .stage1_share = ecm_cost((struct ecm_bounds){bounds.b1}) / ecm_cost(bounds),
        .sent = position,
        .reached = position,
        .launch_products =
            ECM_STEP_COST * launch_config_seconds(config) * config->speed / config->grain,
    };
}

static bool is_end(const struct ecm_launcher *launcher, struct ecm_position position) {
    return position.in_stage2 && position.segments == launcher->stage2->plan.segments;
}

bool ecm_launcher_done(const struct ecm_launcher *launcher) {
    return is_end(launcher, launcher->reached);
}

static bool send_stretch(struct ecm_launcher *launcher, unsigned slot, struct error *error) {
    const struct ecm_exponent *exponent = launcher->exponent;
    struct ecm_position *sent = &launcher->sent;
    uint32_t most =
        (uint32_t)fmin(fmax(launcher->launch_products / ECM_STEP_COST, 1), ECM_PIECE_BITS);
    struct ecm_stretch stretch =
        ecm_next_stretch(exponent->limbs, exponent->bits - sent->bits, most);
    sent->bits += stretch.high - stretch.low;
    sent->in_stage2 = sent->bits == exponent->bits;
    sent->done = launcher->stage1_share * (double)sent->bits / (double)exponent->bits;
    launcher->launches[slot] =
        (struct ecm_launch_record){*sent, stretch.low > 0 ? ECM_STEP_COST * most : 0};
    return launcher->context->backend->climb(launcher->ladder, slot, stretch, error);
}

// The share of stage 2 that has been sent. The last segment may have few giant steps.
static double stage2_share_sent(const struct ecm_launcher *launcher) {
    const struct ecm_plan *plan = &launcher->stage2->plan;
    uint64_t before = launcher->sent.segments * plan->segment_giants;
    double part = (double)launcher->instructions_sent / (double)launcher->stage2->program.count;
    return ((double)before + part * (double)MIN(plan->giants - before, plan->segment_giants)) /
           (double)plan->giants;
}

static bool send_slice(struct ecm_launcher *launcher, unsigned slot, struct error *error) {
    const struct ecm_program *program = &launcher->stage2->program;
    struct ecm_position *sent = &launcher->sent;
    if (launcher->instructions_sent == 0)
        ecm_stage2_write(launcher->stage2, sent->segments, !launcher->has_babies);
    launcher->has_babies = true;

    struct ecm_slice slice = {program->instructions + launcher->instructions_sent};
    size_t most = MIN(program->count - launcher->instructions_sent, ECM_SLICE_MAX);
    uint32_t products = 0;
    while (slice.count < most && products < fmax(launcher->launch_products, ECM_STEP_COST))
        products += slice.instructions[slice.count++].operation == ECM_MULTIPLY;
    launcher->instructions_sent += slice.count;

    // A segment that is begun again after a checkpoint does not take the progress back.
    double left = (1 - launcher->stage1_share) * (1 - stage2_share_sent(launcher));
    sent->done = fmax(sent->done, 1 - left);
    if (launcher->instructions_sent == program->count) {
        sent->segments++;
        launcher->instructions_sent = 0;
        products = 0;
    }
    launcher->launches[slot] = (struct ecm_launch_record){*sent, products};
    return launcher->context->backend->execute(launcher->ladder, slot, slice, error);
}

bool ecm_launcher_send(struct ecm_launcher *launcher, struct error *error) {
    const struct ecm_context *context = launcher->context;
    while (!is_end(launcher, launcher->sent) &&
           launcher->in_flight < (context->pauses ? 1 : context->backend->slots)) {
        unsigned slot = (launcher->oldest + launcher->in_flight++) % DEVICE_SLOTS;
        if (!(launcher->sent.in_stage2 ? send_slice : send_stretch)(launcher, slot, error))
            return false;
    }
    return true;
}

bool ecm_launcher_collect(struct ecm_launcher *launcher, double *busy, struct error *error) {
    const struct ecm_context *context = launcher->context;
    const struct ecm_launch_record *launch = &launcher->launches[launcher->oldest];
    double seconds;
    if (!context->backend->wait(launcher->ladder, launcher->oldest, &seconds, error))
        return false;
    launcher->oldest = (launcher->oldest + 1) % DEVICE_SLOTS;
    launcher->in_flight--;
    launcher->reached = launch->end;
    *busy += seconds;
    if (launch->products > 0)
        launcher->launch_products =
            launch->products * fmin(launch_config_seconds(&context->config) / seconds, GROWTH_MAX);
    return true;
}
