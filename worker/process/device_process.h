// A device process: one device working for a pool. Its main thread runs the pool client, and a
// second thread, the search thread, feeds the device.
#pragma once

#include "common/program.h"

// `adit-worker device`, which the supervisor starts with one device in --devices.
command_runner run_device;
