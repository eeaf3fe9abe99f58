"""Debian's litecoind and siad, in a network namespace that tests/nodes/run has made."""

import base64
import contextlib
import fcntl
import hashlib
import json
import os
import socket
import struct
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from harness import ROOT, until

SIAD = Path(os.environ.get("ADIT_SIAD", ROOT / "build/sia/usr/bin/siad"))
LITECOIND = Path("/usr/lib/litecoin/litecoind")
PASSWORD = "pa55w0rd"


def enter(program):
    """Skips the test outside a network namespace, as real nodes would look for the internet."""
    if not os.environ.get("ADIT_NAMESPACE"):
        pytest.skip("it needs a network namespace, which tests/nodes/run makes")
    if not program.exists():
        pytest.skip(f"{program} is not installed")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP


def free_ports(count):
    """Ports below the ephemeral range, which differ for each of pytest's processes."""
    first = 20000 + 100 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    return range(first, first + count)


def ask(url, body=None, headers=()):
    request = urllib.request.Request(url, body, {"User-Agent": "Sia-Agent", **dict(headers)})
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(request, timeout=60) as response:
        return json.loads(response.read() or "null")


def answers(call):
    with contextlib.suppress(OSError):
        return call()


class Siad:
    def __init__(self, farm):
        enter(SIAD)
        api, peers = free_ports(2)
        self.url = f"http://127.0.0.1:{api}"
        addresses = ["--api-addr", f"127.0.0.1:{api}", "--rpc-addr", f"127.0.0.1:{peers}"]
        flags = ["-d", farm.folder / "siad", "-M", "gctwm", "--no-bootstrap", *addresses]
        self.process = farm.start([SIAD, *flags])
        until(lambda: answers(self.consensus))

    def consensus(self):
        return ask(f"{self.url}/consensus")

    def open_wallet(self):
        for step in "init", "unlock":
            ask(f"{self.url}/wallet/{step}", b"encryptionpassword=x")


class Litecoind:
    """In regtest, with a second node, as it gives no template without a peer."""

    # OP_TRUE behind a script hash, and behind a witness's: anyone can spend them.
    REDEEM = "51"

    def __init__(self, farm, wallet=False):
        enter(LITECOIND)
        self.farm, (self.rpc_port, self.peer_port) = farm, free_ports(2)
        self.url = f"http://127.0.0.1:{self.rpc_port}"
        flags = [f"-bind=127.0.0.1:{self.peer_port}", f"-rpcport={self.rpc_port}", "-rpcuser=u"]
        flags += ["-rpcbind=127.0.0.1", "-rpcallowip=127.0.0.1", f"-rpcpassword={PASSWORD}"]
        self.process = self.start("first", *flags, f"-disablewallet={int(not wallet)}")
        until(lambda: answers(lambda: self.call("getbestblockhash")))
        self.address = self.call("decodescript", self.REDEEM)["segwit"]["addresses"][0]

    def start(self, name, *flags):
        (folder := self.farm.folder / name).mkdir()
        usual = ["-regtest", "-fallbackfee=0.001", "-dnsseed=0", "-upnp=0", "-discover=0"]
        usual += ["-listenonion=0", "-maxtipage=2000000000", "-vbparams=mweb:0:0"]
        return self.farm.start([LITECOIND, f"-datadir={folder}", *usual, *flags])

    def add_peer(self):
        quiet = ["-disablewallet", "-server=0", "-listen=0"]
        self.start("second", *quiet, f"-connect=127.0.0.1:{self.peer_port}")

    def call(self, method, *params):
        login = "Basic " + base64.b64encode(f"u:{PASSWORD}".encode()).decode()
        body = json.dumps({"id": 1, "method": method, "params": params}).encode()
        return ask(self.url, body, {"Authorization": login})["result"]

    def cli(self, *words):
        login = [f"-rpcport={self.rpc_port}", "-rpcuser=u", f"-rpcpassword={PASSWORD}"]
        command = ["litecoin-cli", "-regtest", f"-datadir={self.farm.folder}", *login, *words]
        return subprocess.check_output(command, text=True).strip()

    def generate(self, count):
        return self.call("generatetoaddress", count, self.address)

    def spend(self, height, fee):
        """Spends that block's coinbase, with a witness. Returns the transaction's id."""
        coinbase = self.call("getblock", self.call("getblockhash", height), 2)["tx"][0]
        output = coinbase["vout"][0]
        value = (round(output["value"] * 10**8) - fee).to_bytes(8, "little").hex()
        spent = bytes.fromhex(coinbase["txid"])[::-1].hex() + "00000000"
        script = "22" + output["scriptPubKey"]["hex"]
        witness = "0101" + self.REDEEM
        raw = f"02000000000101{spent}00ffffffff01{value}{script}{witness}00000000"
        return self.call("sendrawtransaction", raw)

    @staticmethod
    def would_take(header):
        """Whether the header meets Litecoin's scrypt target, as half of them do in regtest."""
        work = hashlib.scrypt(header, salt=header, n=1024, r=1, p=1, dklen=32)
        return int.from_bytes(work, "little") <= 0x7FFFFF << 232
