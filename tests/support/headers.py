"""Working with a pool whose templates are block headers."""

import contextlib
import http.client
import json
import sqlite3

import pytest
from harness import run, section, until

NONCE_FIELDS = {"sia": slice(32, 40), "blake512": slice(76, 80), "quark": slice(76, 80)}


def hash_of(algo, header):
    nonce = header[NONCE_FIELDS[algo]][::-1].hex()
    flags = ["--algo", algo, "--template", header.hex(), "--nonce", nonce]
    return run("adit-worker", "hash", *flags).stdout.strip()


def solutions(lease, target, count=None):
    """The lease's first 40 or so offsets that meet `target`, which is an integer."""
    count = count or 40 * 16 ** len(lease["target"]) // target
    flags = ["--algo", lease["algo"], "--template", lease["template"], "--start", lease["start"]]
    flags += ["--stride", lease["stride"], "--target", f"{target:0{len(lease['target'])}x}"]
    found = run("adit-worker", "search", *flags, "--count", count, "--devices", "cpu")
    return [int(line) for line in found.stdout.split()]


def whole_header(algo, header):
    """A lease of all of a header's nonces."""
    start = "00" * len(header[NONCE_FIELDS[algo]])
    return {"algo": algo, "template": header.hex(), "start": start, "stride": 1, "target": "0" * 64}


def header_at(lease, offset):
    header, field = bytearray.fromhex(lease["template"]), NONCE_FIELDS[lease["algo"]]
    nonce = int(lease["start"], 16) + offset * int(lease["stride"])
    header[field] = nonce.to_bytes(field.stop - field.start, "little")
    return bytes(header)


def lease_on(server, parent=b"", worker="rig/gpu0", **fields):
    """Takes leases until one's header contains these bytes, and returns that lease."""

    def leased():
        _, lease = server.work(worker, algos=list(NONCE_FIELDS), **fields)
        return "template" in lease and parent in bytes.fromhex(lease["template"]) and lease

    return until(leased)


def claim_block(server, lease, target, token=None):
    """Claims the lease's first solution to an easy target. Returns its header."""
    offset = solutions(lease, target)[0]
    assert server.claim(lease, [offset], token) == ["accepted"]
    return header_at(lease, offset)


def claim_share(server, lease, target, token=None):
    """Claims a nonce that is no block, at a pool where every nonce is a share."""
    offset = min(set(range(100)) - set(solutions(lease, target, 100)))
    assert server.claim(lease, [offset], token) == ["accepted"]


def node_section(kind, node, name="main", **settings):
    return section(name, {"kind": kind, "rpc": node.url, "confirmations": 3} | settings)


def statement(server):
    return [(part["account"], int(part["amount"])) for part in server.list_all("payouts")]


@contextlib.contextmanager
def nothing_stored(server):
    """Holds the database's lock, so that the server sends blocks but stores and answers nothing."""
    with contextlib.closing(sqlite3.connect(server.data / "adit.db")) as stored:
        stored.execute("BEGIN IMMEDIATE")
        with pytest.raises((OSError, AssertionError)):
            yield
        assert stored.execute("SELECT count(*) FROM blocks").fetchone() == (0,)


def ask_header(server, query="", solved=None, path="/miner/header"):
    """Calls /miner/header. Returns the status, and (target, header) or the error's message."""
    port = int(server.logged(r"http://127.0.0.1:(\d+)/miner/header")[1])
    form = {"Content-Type": "application/x-www-form-urlencoded"} if solved else {}
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as line:
        line.request("GET" if solved is None else "POST", f"{path}?{query}", solved, form)
        response = line.getresponse()
        body = response.read()
    if response.status == 200:
        assert len(body) == 112
        return 200, (int.from_bytes(body[:32], "big"), body[32:])
    assert solved or len(body) < 112, "ccminer would mine it"
    return response.status, json.loads(body)["message"] if body else None
