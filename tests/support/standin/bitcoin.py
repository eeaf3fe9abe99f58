"""A node of Bitcoin's family, and a miner that speaks Stratum v1."""

import contextlib
import hashlib
import itertools
import json
import os
import socket
import time

from . import HOST
from .web import WebNode

DIGITS = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
GENESIS = "0a" * 32


def sha256d(data):
    return hashlib.sha256(hashlib.sha256(data).digest()).digest()


def address_of(version, filling):
    body = bytes([version] + [filling] * 20)
    number, text = int.from_bytes(body + sha256d(body)[:4], "big"), ""
    while number:
        number, text = number // 58, DIGITS[number % 58] + text
    return text


ADDRESS, SCRIPT_ADDRESS, MASTERNODE = address_of(58, 1), address_of(9, 2), address_of(58, 3)
SCRIPTS = {
    ADDRESS: "76a914" + "01" * 20 + "88ac",
    SCRIPT_ADDRESS: "a914" + "02" * 20 + "87",
    MASTERNODE: "76a914" + "03" * 20 + "88ac",
}


def outputs_to(amounts):
    paid = [(value, bytes.fromhex(SCRIPTS[address])) for address, value in amounts.items()]
    encoded = [value.to_bytes(8, "little") + bytes([len(to)]) + to for value, to in paid]
    return bytes([len(encoded)]) + b"".join(encoded)


def merkle_root(level):
    while len(level) > 1:
        level = level + level[-1:] * (len(level) % 2)
        level = [sha256d(level[i] + level[i + 1]) for i in range(0, len(level), 2)]
    return level[0]


def count_bytes(count):
    return bytes([count]) if count < 0xFD else b"\xfd" + count.to_bytes(2, "little")


def height_push(height):
    if height <= 16:
        return bytes([0x50 + height])
    size = height.bit_length() // 8 + 1
    return bytes([size]) + height.to_bytes(size, "little")


class Node(WebNode):
    """Like Quark's own, it names a block by `work(header)`, and gives no address's script."""

    def __init__(self, work, height=20, difficulty=4, **options):
        self.work, self.target = work, (2**256 - 1) // difficulty
        self.height, self.ids = height, {0: GENESIS, height: os.urandom(32).hex()}
        self.chain = "main"
        self.transactions, self.blocks, self.extra = [], [], {}
        self.reward, self.valid = 10**5 + 1, set(SCRIPTS)
        self.due, self.kept_alive = {ADDRESS: self.reward}, 0
        super().__init__(**options)

    def route_of(self, request):
        return json.loads(request.body)["method"]

    def answer(self, request):
        call = json.loads(request.body)
        self.kept_alive += request.headers["Connection"] != "close"
        return 200, {"result": getattr(self, call["method"])(*call["params"]), "error": None}

    def grow(self, count=1):
        with self.lock:
            for _ in range(count):
                self.height += 1
                self.ids[self.height] = os.urandom(32).hex()
            self.lock.notify_all()

    def validateaddress(self, address):
        return {"isvalid": address in self.valid}

    def getbestblockhash(self):
        return self.ids[self.height]

    def getblockhash(self, height):
        return self.ids.get(height, f"{height:064x}")  # A test may leap over some heights.

    def getblockchaininfo(self):
        return {"chain": self.chain, "blocks": self.height}

    def decoderawtransaction(self, text):
        """Decodes one empty input and one output. A coin of Quark's is 100,000 base units."""
        return {"vout": [{"value": int.from_bytes(bytes.fromhex(text)[47:55], "little") / 10**5}]}

    def getblock(self, id, verbose):
        return next((one for one in self.blocks if self.work(one[:80]) == id), bytes(150)).hex()

    def getblocktemplate(self, request):
        self.wait_for(lambda: request.get("longpollid") != self.getbestblockhash())
        listed = [
            {"data": one.hex(), "hash": sha256d(one)[::-1].hex()} for one in self.transactions
        ]
        return {
            "version": 112,
            "previousblockhash": self.getbestblockhash(),
            "longpollid": self.getbestblockhash(),
            "transactions": listed,
            "coinbasevalue": self.reward,
            "target": f"{self.target:064x}",
            "curtime": int(time.time()),
            "bits": "20051eb8",
            "height": self.height + 1,
            "payee": "",
            "payee_amount": "",
        } | self.extra

    def submitblock(self, text):
        block, others = bytes.fromhex(text), b"".join(self.transactions)
        header, count = block[:80], count_bytes(len(self.transactions) + 1)
        coinbase = block[80 + len(count) : len(block) - len(others)]
        script = coinbase[42 : 42 + coinbase[41]]
        end = b"\xff" * 4 + outputs_to(self.due) + bytes(4)
        start = bytes.fromhex("0100000001" + "00" * 32 + "ff" * 4) + bytes([len(script)])
        if header[4:36][::-1].hex() != self.getbestblockhash():
            return "inconclusive"
        if block != header + count + start + script + end + others:
            return "bad-cb"
        if not script.startswith(height_push(self.height + 1)):
            return "bad-cb-height"
        if header[36:68] != merkle_root(list(map(sha256d, [coinbase, *self.transactions]))):
            return "bad-txnmrklroot"
        if int(id := self.work(header), 16) > self.target:
            return "high-hash"
        self.height += 1
        self.ids[self.height], self.transactions = id, []
        self.blocks.append(block)


class Miner(contextlib.AbstractContextManager):
    """A Stratum v1 miner. It reads from its socket only inside a call."""

    def __init__(self, port):
        self.socket = socket.create_connection((HOST, port), timeout=60)
        self.lines, self.ids, self.jobs = self.socket.makefile(), itertools.count(1), []

    def __exit__(self, *_):
        self.lines.close()
        self.socket.close()

    def read(self):
        message = json.loads(self.lines.readline())
        if message.get("method") == "mining.set_difficulty":
            (self.difficulty,) = message["params"]
        elif message.get("method") == "mining.notify":
            names = [
                "id",
                "parent",
                "before",
                "after",
                "branches",
                "version",
                "bits",
                "time",
                "clean",
            ]
            job = dict(zip(names, message["params"], strict=True))
            self.jobs.append(job | {"target": int(0xFFFF * 2**208 / self.difficulty)})
        assert (message["id"] is None) == ("method" in message), message
        return message

    def call(self, method, *params):
        """The result, or else the error."""
        request = {"id": next(self.ids), "method": f"mining.{method}", "params": params}
        self.socket.sendall(json.dumps(request).encode() + b"\n")
        while "method" in (reply := self.read()):
            pass
        assert reply["id"] == request["id"] and (reply["error"] is None) != (not reply["result"])
        return reply["result"] or reply["error"]

    def log_in(self, user, password, agent="stand-in/1"):
        _, self.extranonce, self.extranonce_size = self.call("subscribe", agent)
        assert self.call("authorize", user, password) is True
        return self.next_job()

    def next_job(self):
        count = len(self.jobs)
        while len(self.jobs) == count:
            self.read()
        return self.jobs[-1]

    def submit(self, job, extranonce2, nonce, time=None):
        return self.call(
            "submit", "any", job["id"], extranonce2, time or job["time"], f"{nonce:08x}"
        )

    def bitcoin_header(self, job, extranonce2, time=None):
        """The job's header, with a nonce of zero."""
        root = sha256d(bytes.fromhex(job["before"] + self.extranonce + extranonce2 + job["after"]))
        for branch in job["branches"]:
            root = sha256d(root + bytes.fromhex(branch))
        words = bytes.fromhex(job["version"] + job["parent"] + (time or job["time"]) + job["bits"])
        swapped = b"".join(words[i : i + 4][::-1] for i in range(0, len(words), 4))
        return swapped[:36] + root + swapped[36:] + bytes(4)

    def sia_header(self, job, extranonce2):
        """The job's header, with a nonce whose low half is zero."""
        assert (job["after"], job["branches"], job["bits"]) == ("", [], "00000000")
        parent = b"".join(bytes.fromhex(job["parent"][i : i + 8]) for i in range(56, -1, -8))
        high = bytes.fromhex(self.extranonce + extranonce2)[::-1]
        seconds = int(job["time"], 16).to_bytes(8, "little")
        return parent + bytes(4) + high + seconds + bytes.fromhex(job["before"])
