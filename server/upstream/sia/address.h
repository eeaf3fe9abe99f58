// A Sia address: 32 bytes and the first 6 of their hash, in hex.
#pragma once

#include "server/upstream/header.h"

enum { SIA_ADDRESS_LENGTH = 76 };

void sia_address_encode(const uint8_t bytes[ID_SIZE], char address[SIA_ADDRESS_LENGTH + 1]);

// An error's message reads on from the word "address".
MUST_USE bool sia_address_check(const char *address, struct error *error);
