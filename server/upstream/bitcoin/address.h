// Quark's addresses, in Base58Check. An error's message reads on from the word "address".
#pragma once

#include "server/upstream/bitcoin/coinbase.h"

// The script that pays an address of the main network or the test network.
MUST_USE bool quark_address_script(const char *address, struct script *script, struct error *error);

// Accepts the addresses of any coin of Bitcoin's family, as other chains use Quark's hash too.
MUST_USE bool quark_address_check(const char *address, struct error *error);
