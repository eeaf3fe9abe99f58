// STARK provers' grinding, by name.
#pragma once

#include "kernels/algo.h"

extern const struct rule rpx_rules[];
