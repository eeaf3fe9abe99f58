// Checks of a call's options and buffers, and the choice of the device that they lead to. A call
// takes its options first, then checks each buffer, and last chooses its device.
#pragma once

#include "merkle/call.h"

bool merkle_take_options(struct merkle_call *call, const struct adit_merkle_options *options);

// Checks that `bytes` at `pointer` are what the caller says they are, as far as can be known, and
// notes in the call which GPU holds them. `name` is for the error.
bool merkle_check_buffer(struct merkle_call *call, const char *name, const void *pointer,
                         uint64_t bytes, size_t alignment, enum adit_merkle_memory memory);

// Sets call->gpu, to MERKLE_NO_GPU for the CPU.
bool merkle_choose_device(struct merkle_call *call);

// Checks that a struct's reserved words are zero.
bool merkle_check_reserved(struct merkle_call *call, const char *name, const void *reserved,
                           size_t bytes);
