"""A Quantus runtime: its metadata, and the events of its blocks, in SCALE.

Its types, pallets and events have other numbers than any real runtime's, and each version has its
own, so that only a reader who goes by their names gets them right.
"""

import random

CENT = 10**10


def compact(number):
    for size, tag in (1, 0), (2, 1), (4, 2):
        if number < 1 << 8 * size - 2:
            return (number << 2 | tag).to_bytes(size, "little")
    size = (number.bit_length() + 7) // 8
    return bytes([size - 4 << 2 | 3]) + number.to_bytes(size, "little")


def listed(items):
    return compact(len(items)) + b"".join(items)


def string(text):
    return compact(len(text)) + text.encode()


def option(value):
    return b"\0" if value is None else b"\1" + value


def u128(number):
    return number.to_bytes(16, "little")


EVENTS = {
    "System": {
        "Remarked": {"sender": "account", "remark": "bytes"},
        "Success": {"weight": "weight"},
    },
    "Balances": {"Minted": {"who": "account", "amount": "u128"}},
    "MiningRewards": {
        "FeesCollected": {"amount": "u128", "total": "u128"},
        "MinerRewarded": {"miner": "account", "reward": "u128"},
    },
    "Wormhole": {"MinerVolumeFeePaid": {"miner": "account", "amount": "u128"}},
    # The name alone does not make it a reward.
    "Contests": {"MinerRewarded": {"miner": "account", "reward": "u128"}},
}


class Runtime:
    def __init__(self, version=1, events=EVENTS):
        seeded = random.Random(version)
        self.events = events
        names = ["u8", "u32", "u64", "u128", "bytes", "32 bytes", "account", "compact", "weight"]
        names += ["phase", "topics", "event", "record", *events]
        seeded.shuffle(names)
        self.ids = {name: compact(id) for id, name in enumerate(names)}
        self.pallets = dict(zip(events, seeded.sample(range(21, 256), len(events)), strict=True))
        self.indices = {
            pallet: dict(zip(its, seeded.sample(range(4, 256), len(its)), strict=True))
            for pallet, its in events.items()
        }
        types = [self._describe(name) for name in names]
        self.metadata = b"meta" + bytes([14 + version % 3]) + listed(types) + b"the pallets"

    def _fields(self, fields):
        return listed(
            [
                option(name and string(name)) + self.ids[type] + option(string(type)) + listed([])
                for name, type in fields
            ]
        )

    def _enum(self, variants):
        docs = listed([string("What it means.")])
        return b"\1" + listed(
            [string(name) + self._fields(fields) + bytes([index]) + docs
             for name, fields, index in variants]
        )  # fmt: skip

    def _body(self, name):
        if name in self.events:
            its, indices = self.events[name].items(), self.indices[name]
            return self._enum((event, fields.items(), indices[event]) for event, fields in its)
        pallets = [(pallet, [(None, pallet)], index) for pallet, index in self.pallets.items()]
        record = {"phase": "phase", "event": "event", "topics": "topics"}
        return {
            "u8": b"\5\3",
            "u32": b"\5\5",
            "u64": b"\5\6",
            "u128": b"\5\7",
            "bytes": b"\2" + self.ids["u8"],
            "32 bytes": b"\3" + (32).to_bytes(4, "little") + self.ids["u8"],
            "account": b"\0" + self._fields([(None, "32 bytes")]),
            "compact": b"\6" + self.ids["u64"],
            "weight": b"\4" + listed([self.ids["compact"]] * 2),
            "phase": self._enum([("ApplyExtrinsic", [(None, "u32")], 0), ("Finalization", [], 1)]),
            "topics": b"\2" + self.ids["32 bytes"],
            "event": self._enum(pallets),
            "record": b"\0" + self._fields(record.items()),
        }[name]

    def _describe(self, name):
        path = ["frame_system", "EventRecord"] if name == "record" else ["stand_in", "types", name]
        parameters = listed([string("T") + option(self.ids["u8"]), string("U") + option(None)])
        path = listed(list(map(string, path)))
        return self.ids[name] + path + parameters + self._body(name) + listed([])

    def record(self, pallet, event, *values):
        indices = bytes([self.pallets[pallet], self.indices[pallet][event]])
        return b"\1" + indices + b"".join(values) + listed([bytes(32)])

    def block_events(self, miner, subsidy, fees, volume_fees=()):
        """The events of a block that pays a subsidy and fees, and a volume fee for each exit."""
        lookalike = self.record("MiningRewards", "MinerRewarded", miner, u128(10**18))
        records = [
            self.record("System", "Success", compact(10**12), compact(70)),
            self.record("System", "Remarked", bytes(32), compact(len(lookalike)), lookalike),
            self.record("Contests", "MinerRewarded", miner, u128(10**18)),
            *(self.record("Wormhole", "MinerVolumeFeePaid", miner, u128(n)) for n in volume_fees),
            self.record("MiningRewards", "FeesCollected", u128(fees), u128(fees)),
            self.record("Balances", "Minted", miner, u128(subsidy + fees)),
            self.record("MiningRewards", "MinerRewarded", miner, u128(subsidy + fees)),
        ]
        return listed(records)
