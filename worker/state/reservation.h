// Memory that a rig's device processes are about to use. They tend to begin the same job at the
// same moment, and each would otherwise count on the same free memory.
//
// The processes share an empty file, whose offsets stand for the bytes of that memory. A
// reservation is a lock on a range of it. So the kernel keeps two from overlapping, and ends one
// whose process dies.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { RESERVATION_DESCRIPTOR = 4 }; // Where a supervised device process finds the file.

// Makes the file, and returns its descriptor.
int reservation_create_file(void);

// Reserves `bytes`, which is not 0, unless they do not fit in `room` beside the other processes'
// reservations. This process must have none. With a `file` of -1, there are no other processes.
bool reservation_take(int file, uint64_t bytes, uint64_t room);

// Whether another process has a reservation.
bool reservation_is_contended(int file);

// Ends this process's reservation, if it has one.
void reservation_release(int file);
