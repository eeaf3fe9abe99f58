"""Stand-ins for siad, for a pool that speaks its /miner/header, and for minerd."""

import datetime
import hashlib
import itertools
import json
import os
import re
import time

from .web import Refusal, WebNode

COIN = 10**24


def digest(data):
    return hashlib.blake2b(data, digest_size=32).digest()


def address_of(raw):
    return (raw + digest(raw)[:6]).hex()


def with_nonce(header, nonce):
    return header[:32] + nonce.to_bytes(8, "little") + header[40:]


def nonce_of(header):
    return int.from_bytes(header[32:40], "little")


def solve(header, target, start=0, step=1, above=-1):
    """The first solved header from `start` on, whose hash is above one number and not the other."""
    headers = (with_nonce(header, nonce) for nonce in itertools.count(start, step))
    return next(one for one in headers if above < int.from_bytes(digest(one), "big") <= target)


class Chain(WebNode):
    def __init__(self, difficulty=50, factor=1009, **options):
        self.target, self.factor = (2**256 - 1) // difficulty + 7, factor
        self.ids = [os.urandom(32) for _ in range(21)]
        self.mined = {}  # The headers that it has taken, by their ids.
        self.peers, self.on_block = 1, lambda: None
        super().__init__(**options)

    @property
    def height(self):
        return len(self.ids) - 1

    @property
    def reward(self):
        return (300000 - len(self.ids)) * COIN + 1

    def grow(self, count=1, replacing=0):
        with self.lock:
            self.ids[len(self.ids) - replacing :] = [os.urandom(32) for _ in range(count)]
            self.lock.notify_all()

    def fault_in(self, header):
        if int.from_bytes(digest(header), "big") > self.target:
            return "block does not meet target"
        if nonce_of(header) % self.factor:
            return "block does not meet nonce requirements"
        if header[:32] != self.ids[-1]:
            return "block does not extend the longest fork"

    def take(self, header):
        self.mined[digest(header)] = header, self.reward
        self.ids.append(digest(header))
        self.on_block()


class Siad(Chain):
    def __init__(self, **options):
        self.given, self.synced, self.locked = set(), True, False
        super().__init__(**options)

    def answer(self, request):
        if "Sia-Agent" not in request.headers["User-Agent"]:
            return 400, {"message": "Browser access disabled due to security vulnerability."}
        match request.route:
            case "GET /gateway":
                return 200, {"peers": [{"netaddress": "127.0.0.1:1"}] * self.peers}
            case "GET /consensus":
                tip = {"height": self.height, "currentblock": self.ids[-1].hex()}
                return 200, {"synced": self.synced} | tip
            case "GET /wallet/transactions":
                return 200, self.payments(*map(int, request.query.values()))
            case "GET /miner/header":
                return 200, self.target.to_bytes(32, "big") + self.new_header()
            case "POST /miner/header":
                self.check(request.body)
                self.take(request.body)
                return 204, b""
        return 404, {"message": "404 - Refer to API.md"}

    def new_header(self):
        if self.locked:
            raise Refusal(400, {"message": "wallet must be unlocked before it can be used"})
        header = self.ids[-1] + bytes(8) + int(time.time()).to_bytes(8, "little") + os.urandom(32)
        self.given.add(header)
        return header

    def check(self, header):
        known = with_nonce(header, 0) in self.given
        if fault := self.fault_in(header) if known else "header is old, block could not be found":
            raise Refusal(400, {"message": fault})

    def payments(self, first, last):
        if first > self.height:
            raise Refusal(400, {"message": "requesting transactions at unknown heights"})
        paid = [
            {"transactionid": id.hex(), "outputs": [{"value": str(self.mined[id][1])}]}
            for id in self.ids[first : last + 1]
            if id in self.mined
        ]
        return {"confirmedtransactions": paid or None, "unconfirmedtransactions": None}


class HeaderPool(Siad):
    def __init__(self, **options):
        self.shares = []
        super().__init__(**options)

    def answer(self, request):
        assert request.route.endswith(" /miner/header")
        self.login = request.query
        return super().answer(request)

    def take(self, header):
        self.shares.append(header)


def _rfc3339(seconds):
    return datetime.datetime.fromtimestamp(seconds, datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Minerd(Chain):
    """Its commitment covers the parent and every number of every transaction."""

    def __init__(self, **options):
        self.payee, self.transactions, self.blocks = os.urandom(32), [], {}
        self.times = [int(time.time()) - 600 * age for age in range(11)]
        self.version, self.waiting = 2, 0
        super().__init__(**options)

    def add_transaction(self):
        element = {"stateElement": {"leafIndex": 10101010101010101010}}
        policy = "pk"
        for _ in range(12):
            policy = {"of": [policy]}
        with self.lock:
            transaction = {"siacoinInputs": [{"parent": element, "satisfiedPolicy": policy}]}
            self.transactions.append({"id": os.urandom(32).hex()} | transaction)
            self.lock.notify_all()

    def commitment(self, transactions):
        return digest(self.ids[-1] + self.payee + json.dumps(transactions).encode()).hex()

    def template(self):
        listed = [{"data": "02", "txid": one["id"], "txtype": "2"} for one in self.transactions]
        return {
            "commitment": self.commitment(self.transactions),
            "transactions": listed or None,
            "minerpayout": [{"data": (self.reward.to_bytes(16, "little") + self.payee).hex()}],
            "previousblockhash": self.ids[-1].hex(),
            "longpollid": self.commitment(self.transactions)[:32],
            "target": f"{self.target:064x}",
            "height": self.height + 1,
            "curtime": int(time.time()),
            "version": self.version,
            "bits": "01320000",
        }

    def answer(self, request):
        if asked := re.fullmatch(r"GET /api/consensus/(index|blocks)/(\d+)", request.route):
            return self.describe(asked[1], int(asked[2]))
        match request.route:
            case "GET /api/syncer/peers":
                return 200, [{"address": "127.0.0.1:1"}] * self.peers or None
            case "GET /api/consensus/tipstate":
                index = {"height": self.height, "id": self.ids[-1].hex()}
                return 200, {"index": index, "prevTimestamps": list(map(_rfc3339, self.times))}
            case "GET /api/txpool/transactions":
                unwanted = [{"id": "00" * 32}]
                return 200, {"transactions": None, "v2transactions": unwanted + self.transactions}
            case "POST /api/mining/getblocktemplate":
                known = json.loads(request.body).get("longpollid")
                self.waiting += 1
                self.wait_for(lambda: self.template()["longpollid"] != known)
                self.waiting -= 1
                return 200, self.template()
            case "POST /api/syncer/broadcast/block":
                return self.add_block(json.loads(request.body))
        return 404, b"404 page not found\n"

    def describe(self, what, height):
        if height > self.height:
            return 404, b"height not found\n"
        id = self.ids[height]
        other = {"minerPayouts": [{"value": "1", "address": address_of(id)}]}
        rest = {"height": height} if what == "index" else self.blocks.get(id, other)
        return 200, {"id": id.hex()} | rest

    def add_block(self, block):
        seconds = int(datetime.datetime.fromisoformat(block["timestamp"]).timestamp())
        v2 = block["v2"]
        header = bytes.fromhex(block["parentID"]) + bytes(8) + seconds.to_bytes(8, "little")
        header = with_nonce(header + bytes.fromhex(v2["commitment"]), block["nonce"])
        if digest(header) in self.mined:
            return 200, None
        payout = {"value": str(self.reward), "address": address_of(self.payee)}
        sound = (
            v2["commitment"] == self.commitment(v2["transactions"] or [])
            and (v2["height"], block["minerPayouts"]) == (self.height + 1, [payout])
            and sorted(self.times)[5] <= seconds <= time.time() + 3 * 3600
        )
        if fault := self.fault_in(header) if sound else "it is not sound":
            return 500, f"block is invalid: {fault}\n".encode()
        self.blocks[digest(header)] = block
        self.transactions = self.transactions[len(v2["transactions"] or []) :]
        self.take(header)
        return (
            (200, None) if self.peers else (500, b"failed to broadcast block outline: no peers\n")
        )
