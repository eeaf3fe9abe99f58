// JH-512 of 64 bytes.
#pragma once

#include "kernels/quark/word.h"

void jh512(uint64_t words[QUARK_WORDS]);
