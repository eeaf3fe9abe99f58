// Takes one wave through both stages, in launches of the length that its config asks for.
#pragma once

#include "kernels/ecm/stage2.h"
#include "worker/ecm/context.h"

// How far a wave has come. With its curves' points, this is all that it needs to go on.
struct ecm_position {
    uint64_t bits;     // Of the exponent, that have been taken.
    uint64_t segments; // Of stage 2, that are complete.
    bool in_stage2;
    double done; // The share of the wave's work, from 0 to 1.
};

struct ecm_launcher {
    const struct ecm_context *context;
    struct ecm_ladder *ladder;
    const struct ecm_exponent *exponent;
    struct ecm_stage2 *stage2;
    double stage1_share;

    struct ecm_position sent, reached;
    size_t instructions_sent; // Of the segment that is being sent.
    bool has_babies;

    struct ecm_launch_record {
        struct ecm_position end;
        uint32_t products; // Or 0 if it was cut short, and so says little of the speed.
    } launches[DEVICE_SLOTS];
    unsigned oldest, in_flight;
    double launch_products; // Each curve's, in a launch of the right length.
};

// The ladder's points must be those of `position`. The launcher borrows the rest, and needs no
// exponent if it begins in stage 2.
void ecm_launcher_init(struct ecm_launcher *launcher, const struct ecm_context *context,
                       struct ecm_ladder *ladder, const struct ecm_exponent *exponent,
                       struct ecm_stage2 *stage2, struct ecm_position position);

// Starts as many launches as may be in flight.
MUST_USE bool ecm_launcher_send(struct ecm_launcher *launcher, struct error *error);

// Waits for the oldest launch, and adds its seconds to `busy`.
MUST_USE bool ecm_launcher_collect(struct ecm_launcher *launcher, double *busy,
                                   struct error *error);

bool ecm_launcher_done(const struct ecm_launcher *launcher);
