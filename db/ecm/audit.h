// The audit's checks of factoring.
#pragma once

#include "db/audit.h"

// Checks that each number's factors divide it, that its parts multiply to it and are rightly called
// prime, and that its curves match their digests and counts. No curve is run again.
void audit_ecm(const struct auditor *auditor);
