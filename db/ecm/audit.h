// The audit's checks of factoring.
#pragma once

#include "db/audit.h"

// Divides each number by its factors, multiplies and tests its parts, and holds each stored curve
// to its digest and to the counts. No curve is run again.
void audit_ecm(const struct auditor *auditor);
