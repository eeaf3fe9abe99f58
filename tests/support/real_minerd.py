"""Sia's own minerd on a private network, and transactions for it. It runs only in a namespace."""

import base64
import hashlib
import json
import os
import time
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from harness import until
from real_nodes import PASSWORD, ask, enter, free_ports
from standin.sia import COIN, address_of, rfc3339
from standin.sia_wire import coins, digest, merkle_root, number

FACTOR = 7919
PAYEE = address_of(digest(b"the pool"))
KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))
PUBLIC_KEY = KEY.public_key().public_bytes_raw()
KEY_TEXT = f"ed25519:{PUBLIC_KEY.hex()}"


def sign(purpose, message):
    return KEY.sign(digest(f"sia/sig/{purpose}|\x02".encode() + message)).hex()


class Policy:
    """A spend policy, with what satisfies it."""

    def __init__(self, kind, value, encoded, **proofs):
        self.json = {"policy": {"type": kind, "policy": value}} | proofs
        self.id = digest(b"sia/address|\x01" + encoded)

    @property
    def address(self):
        return address_of(self.id)


def all_of(*parts, hidden=()):
    listed = [part.json["policy"] for part in parts]
    listed += [{"type": "opaque", "policy": part.address} for part in hidden]
    encoded = bytes([5, len(parts), len(listed)])
    encoded += b"".join(b"\x06" + part.id for part in (*parts, *hidden))
    preimages = [one for part in parts for one in part.json.get("preimages", [])]
    return Policy("thresh", {"n": len(parts), "of": listed}, encoded, preimages=preimages)


def like_a_wallets():
    """A policy as long as a wallet's. Its key's algorithm is unknown, so any signature passes."""
    key = b"unknown".ljust(16, b"\0") + number(32) + PUBLIC_KEY
    keys = [f"unknown:{PUBLIC_KEY.hex()}"]
    conditions = {"timelock": 0, "publicKeys": keys, "signaturesRequired": 1}
    policy = Policy("uc", conditions, b"", signatures=["00" * 64])
    policy.id = merkle_root([digest(b"\0" + leaf) for leaf in (number(0), key, number(1))])
    return policy


def mixed_policy(depth):
    secret = bytes(32)
    hashed = hashlib.sha256(secret).digest()
    policy = all_of(
        Policy("above", 1, b"\x01" + number(1)),
        Policy("after", 1, b"\x02" + number(1)),
        Policy("h", hashed.hex(), b"\x04" + hashed, preimages=[secret.hex()]),
        hidden=[BY_KEY],
    )
    for _ in range(depth):
        policy = all_of(policy)
    return policy


ANYONE, WALLET = all_of(), like_a_wallets()
BY_KEY = Policy("pk", KEY_TEXT, b"\x03" + PUBLIC_KEY)


def output(value, policy=ANYONE):
    return {"value": str(value), "address": policy.address}


def encode_output(output):
    return coins(int(output["value"])) + bytes.fromhex(output["address"])[:32]


def spend(element, policy, outputs=(), keeping=0, **fields):
    """What is not in the outputs, or kept for the other fields, is the fee."""
    fee = int(element["siacoinOutput"]["value"]) - sum(int(one["value"]) for one in outputs)
    return fields | {
        "siacoinInputs": [{"parent": element, "satisfiedPolicy": policy.json}],
        "siacoinOutputs": list(outputs),
        "minerFee": str(fee - keeping),
    }


def spend_by_key(element):
    """A transaction that pays its whole input as the fee."""
    transaction = spend(element, BY_KEY)
    signed = number(1) + bytes.fromhex(element["id"]) + bytes(8 * 8 + 1)
    signature = sign("input", signed + coins(int(transaction["minerFee"])))
    transaction["siacoinInputs"][0]["satisfiedPolicy"] = BY_KEY.json | {"signatures": [signature]}
    return transaction


def contract(proof_height, revision=0):
    """For a file of 128 zeros. It costs 104 hastings with its tax. Also returns what is signed."""
    root = merkle_root([digest(bytes(65))] * 2)
    fields = {"capacity": 128, "filesize": 128, "fileMerkleRoot": root.hex()}
    fields |= {"proofHeight": proof_height, "expirationHeight": proof_height + 1}
    fields |= {"renterOutput": output(50), "hostOutput": output(50), "revisionNumber": revision}
    signed = number(128) * 2 + root + number(proof_height) + number(proof_height + 1)
    signed += encode_output(output(50)) * 2 + bytes(32) + PUBLIC_KEY * 2
    signed += number(revision) + bytes(128)
    fields |= {"renterPublicKey": KEY_TEXT, "hostPublicKey": KEY_TEXT}
    return fields | signed_by_both("filecontract", signed), signed


def signed_by_both(purpose, message):
    return dict.fromkeys(["renterSignature", "hostSignature"], sign(purpose, message))


def renewal(proof_height):
    """It rolls over all of the old contract, and so needs 4 hastings more."""
    new, signed = contract(proof_height)
    fields = {"finalRenterOutput": output(0), "finalHostOutput": output(0), "newContract": new}
    fields |= {"renterRollover": "50", "hostRollover": "50"}
    signed = encode_output(output(0)) * 2 + coins(50) * 2 + signed + bytes(128)
    return fields | signed_by_both("filecontractrenewal", signed)


def attestation():
    signed = PUBLIC_KEY + number(4) + b"name" + number(5) + b"value" + bytes(64)
    fields = {"publicKey": KEY_TEXT, "key": "name", "value": base64.b64encode(b"value").decode()}
    return fields | {"signature": sign("attestation", signed)}


def note(data):
    return {"arbitraryData": base64.b64encode(data).decode()}


def define_network(path):
    """It has v2 from its first block on. Anyone can spend what its genesis block makes."""
    now, target = rfc3339(int(time.time())), "01" + "00" * 31
    network = {
        "name": "private",
        "initialCoinbase": str(300000 * COIN),
        "minimumCoinbase": str(300000 * COIN),
        "initialTarget": target,
        "blockInterval": 600 * 10**9,
        "hardforkOak": {"genesisTimestamp": now},
        "hardforkASIC": {
            "nonceFactor": FACTOR,
            "oakTime": 600 * 10**9,
            "oakTarget": target,
        },
        "hardforkFoundation": dict.fromkeys(["primaryAddress", "failsafeAddress"], ANYONE.address),
        "hardforkV2": {"allowHeight": 0, "requireHeight": 1, "finalCutHeight": 1},
    }
    gifts = {
        "siacoinOutputs": [output(10**6 * COIN)] * 2,
        "siafundOutputs": [{"value": 10000, "address": ANYONE.address}],
    }
    genesis = {"timestamp": now, "transactions": [gifts]}
    path.write_text(json.dumps({"network": network, "genesis": genesis}))


class Minerd:
    """The nodes of one farm share a network. Each needs a number of its own."""

    def __init__(self, farm, index=0):
        if not os.environ.get("ADIT_MINERD"):
            pytest.skip("$ADIT_MINERD does not name a minerd")
        enter(program := Path(os.environ["ADIT_MINERD"]))
        if not (network := farm.folder / "network.json").exists():
            define_network(network)
        api, self.address = (f"127.0.0.1:{port}" for port in free_ports(2 * index + 2)[-2:])
        self.url = f"http://{api}"
        flags = ["-dir", farm.folder / f"minerd{index}", "-network", network, "-bootstrap=false"]
        flags += ["-http", api, "-addr", self.address, "-mining.payoutAddress", PAYEE]
        # Naming a missing settings file keeps minerd from reading the one in /etc.
        settings = {"MINERD_API_PASSWORD": PASSWORD, "MINERD_CONFIG_FILE": farm.folder / "none"}
        self.process = farm.start([program, *flags, "-index.mode", "none"], env=settings)
        self.process.logged("node started")

    def call(self, path, body=None):
        login = "Basic " + base64.b64encode(f":{PASSWORD}".encode()).decode()
        body = None if body is None else json.dumps(body).encode()
        return ask(f"{self.url}/api/{path}", body, {"Authorization": login})

    def tip(self):
        return self.call("consensus/tip")

    def template(self):
        return until(lambda: self.call("mining/getblocktemplate", {}))

    def changes(self):
        """What the last block did, with Merkle proofs as they were then."""
        height = self.tip()["height"]
        parent = self.call(f"consensus/index/{height - 1}") if height else None
        since = f"{height - 1}::{parent['id']}" if parent else f"0::{'00' * 32}"
        return self.call(f"consensus/updates/{since}?limit=1")["applied"][0]["update"]

    def coins_for(self, policy):
        """The outputs that the last block made for this policy."""
        made = (
            one["siacoinElement"] for one in self.changes()["siacoinElements"] if not one["spent"]
        )
        return [one for one in made if one["siacoinOutput"]["address"] == policy.address]

    def send(self, transactions, basis=None):
        """Broadcasts transactions. Their proofs are as of the block `basis`, or else the tip."""
        time.sleep(0.25)  # minerd renews its template only for changes over 0.2 s apart.
        request = {"basis": basis or self.tip(), "v2transactions": transactions}
        return self.call("txpool/broadcast", request)["v2transactions"]
