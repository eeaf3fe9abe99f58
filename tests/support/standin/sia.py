"""Stand-ins for siad, for a pool that speaks its /miner/header, and for minerd."""

import datetime
import itertools
import json
import os
import re
import time

from .sia_wire import Elements, Reader, coins, digest, merkle_root, number
from .web import Refusal, WebNode

COIN = 10**24
GENESIS = digest(b"a network of stand-ins")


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
    def __init__(self, difficulty=50, factor=1009, genesis=GENESIS, **options):
        self.target, self.factor = (2**256 - 1) // difficulty + 7, factor
        self.ids = [genesis] + [os.urandom(32) for _ in range(20)]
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

    def nonce_factor(self):
        return self.factor

    def fault_in(self, header):
        if int.from_bytes(digest(header), "big") > self.target:
            return "block does not meet target"
        if nonce_of(header) % self.nonce_factor():
            return "block does not meet nonce requirements"
        if header[:32] != self.ids[-1]:
            return "block does not extend the longest fork"

    def take(self, header, fees=0):
        self.mined[digest(header)] = header, self.reward + fees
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


def rfc3339(seconds):
    return datetime.datetime.fromtimestamp(seconds, datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Minerd(Chain):
    """minerd 0.3.4. It checks a block's form, commitment and payout, and no signature."""

    REQUEST_MAX, WEIGHT_MAX = 10_000_000, 2_000_000

    def __init__(self, **options):
        self.payee, self.transactions, self.blocks = os.urandom(32), [], {}
        self.times = [int(time.time()) - 600 * age for age in range(11)]
        self.version, self.waiting = 2, 0
        self.factor_height, self.gives_factor = 0, True
        self.elements = Elements(2**26 + 2**20 + 77)
        self.taken = {}  # The transactions of the blocks that it has taken, by their ids.
        super().__init__(**options)

    def add(self, *transactions):
        with self.lock:
            self.transactions += transactions
            self.lock.notify_all()

    def nonce_factor(self):
        return self.factor if self.height + 1 >= self.factor_height else 1

    def network(self):
        factor = {"nonceFactor": self.factor} if self.gives_factor else {}
        return {"name": "stand-in", "hardforkASIC": {"height": self.factor_height} | factor}

    def state(self):
        """The consensus state, both as JSON and in Sia's encoding."""
        tip, nanoseconds, tax = self.ids[-1], 2**53 + 1, 10**30
        hashes = {key: digest(key.encode()) for key in ("depth", "childTarget", "oakTarget")}
        owners = {
            f"foundation{key}Address": digest(key.encode()) for key in ("Subsidy", "Management")
        }
        works = {"totalWork": 2**200 + 1, "difficulty": 50, "oakWork": 2**70}
        trees = [digest(bytes([n])) for n in range(self.elements.count.bit_count())]
        state = {
            "index": {"height": self.height, "id": tip.hex()},
            "prevTimestamps": list(map(rfc3339, self.times)),
            "siafundTaxRevenue": str(tax),
            "oakTime": nanoseconds,
            "elements": {"numLeaves": self.elements.count, "trees": [one.hex() for one in trees]},
            "attestations": 9,
        }
        state |= {key: value.hex() for key, value in hashes.items()}
        state |= {key: address_of(value) for key, value in owners.items()}
        state |= {key: str(value) for key, value in works.items()}
        parts = [number(self.height), tip, *map(number, self.times[: self.height + 1])]
        parts += hashes["depth"], hashes["childTarget"], coins(tax), number(nanoseconds)
        parts += hashes["oakTarget"], *owners.values()
        parts += [work.to_bytes(32, "big") for work in works.values()]
        parts += number(self.elements.count), *trees, number(9)
        return state, b"".join(parts)

    def commitment(self, encoded):
        first = b"sia/commitment|\x02" + digest(self.state()[1]) + self.payee
        return merkle_root([digest(b"\0" + leaf) for leaf in (first, *encoded)])

    def poll_id(self):
        return digest(self.ids[-1] + number(len(self.transactions))).hex()[:32]

    def template(self):
        weights = itertools.accumulate(one.weight for one in self.transactions)
        chosen = self.transactions[: sum(weight <= self.WEIGHT_MAX for weight in weights)]
        listed = [
            {"data": one.data.hex(), "txid": digest(one.data).hex(), "txtype": "2"}
            for one in chosen
        ]
        payout = coins(self.reward + sum(one.fee for one in chosen)) + self.payee
        return {
            "commitment": self.commitment(one.data for one in chosen).hex(),
            "transactions": listed or None,
            "minerpayout": [{"data": payout.hex()}],
            "previousblockhash": self.ids[-1].hex(),
            "longpollid": self.poll_id(),
            "target": f"{self.target:064x}",
            "height": self.height + 1,
            "curtime": int(time.time()),
            "version": self.version,
            "bits": "01320000",
        }

    def answer(self, request):
        if len(request.body) > self.REQUEST_MAX:
            return 413, b"request body too large\n"
        if asked := re.fullmatch(r"GET /api/consensus/(index|blocks)/(\d+)", request.route):
            return self.describe(asked[1], int(asked[2]))
        match request.route:
            case "GET /api/syncer/peers":
                return 200, [{"address": "127.0.0.1:1"}] * self.peers
            case "GET /api/consensus/network":
                return 200, self.network()
            case "GET /api/consensus/tipstate":
                return 200, self.state()[0]
            case "POST /api/mining/getblocktemplate":
                known = json.loads(request.body).get("longpollid")
                self.waiting += 1
                self.wait_for(lambda: self.poll_id() != known)
                self.waiting -= 1
                return 200, self.template()
            case "POST /api/mining/submitblock":
                return self.submit(bytes.fromhex(json.loads(request.body)["params"][0]))
        return 404, b"404 page not found\n"

    def describe(self, what, height):
        if height > self.height:
            return 404, b"height not found\n"
        id = self.ids[height]
        other = {"minerPayouts": [{"value": "1", "address": address_of(id)}]}
        rest = {"height": height} if what == "index" else self.blocks.get(id, other)
        return 200, {"id": id.hex()} | rest

    def submit(self, block):
        try:
            self.add_block(Reader(block))
        except (KeyError, ValueError) as error:
            return 500, f"couldn't decode block: {error}\n".encode()
        return (
            (204, b"")
            if self.peers
            else (500, b"failed to broadcast block outline: no peers available\n")
        )

    def add_block(self, reader):
        start = reader.take(48)
        reader.read({1: 7})  # One payout.
        value, payee = int.from_bytes(reader.take(reader.number()), "big"), reader.take(32)
        reader.read(({0: 7}, {1: ()}))  # No v1 transactions, and a v2 part.
        height, header = reader.number(), start + reader.take(32)
        transactions = reader.transactions(self.elements)
        if digest(header) in self.mined:
            return
        seconds = int.from_bytes(header[40:48], "little")
        sound = (
            header[48:] == self.commitment(transactions)
            and (height, value, payee) == (self.height + 1, self.reward + reader.fees, self.payee)
            and sorted(self.times)[5] <= seconds <= time.time() + 3 * 3600
        )
        if fault := self.fault_in(header) if sound else "it is not sound":
            words = f"failed to add block to chain manager: block is invalid: {fault}\n"
            raise Refusal(500, words.encode())
        v2 = {"height": height, "commitment": header[48:].hex()}
        self.blocks[digest(header)] = {
            "parentID": header[:32].hex(),
            "nonce": nonce_of(header),
            "timestamp": rfc3339(seconds),
            "minerPayouts": [{"value": str(value), "address": address_of(payee)}],
            "transactions": [],
            "v2": v2 | {"transactions": [{"id": digest(one).hex()} for one in transactions]},
        }
        self.taken[digest(header)] = transactions
        del self.transactions[: len(transactions)]
        self.take(header, reader.fees)
