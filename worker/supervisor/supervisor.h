// The supervisor: runs a process for each device, so that a fault on one GPU stops no other.
#pragma once

#include "common/program.h"

// `adit-worker` with no command.
command_runner run_supervisor;
