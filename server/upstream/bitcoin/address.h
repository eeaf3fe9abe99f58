// Quark's addresses, in Base58Check. Messages go on from "address".
#pragma once

#include "server/upstream/bitcoin/coinbase.h"

// The script that pays one, of the main network or the test network.
MUST_USE bool quark_address_script(const char *address, struct script *script, struct error *error);

// Any coin's of the family will do, as other chains than Quark's own use its hash.
MUST_USE bool quark_address_check(const char *address, struct error *error);
