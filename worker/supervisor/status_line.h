// A live line for each device, below the log, for a person at a terminal.
#pragma once

#include "worker/supervisor/child.h"

// Shows nothing off a terminal, in the background, or beside a log in JSON. With no children it
// takes the lines away.
void status_line_show(const struct device_child *children, size_t count);

// What its line calls the device's state, such as "too hot".
const char *status_line_state_words(const struct device_child *child);
