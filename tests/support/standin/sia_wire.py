"""Sia's binary v2 encoding, for the stand-in minerd. It shares nothing with the server's."""

import hashlib
import os

NO_LEAF_YET = 10101010101010101010


def digest(data):
    return hashlib.blake2b(data, digest_size=32).digest()


def number(value):
    return value.to_bytes(8, "little")


def coins(value):
    return value.to_bytes(16, "little")


def listed(items):
    return number(len(items)) + b"".join(items)


def merkle_root(leaves):
    if len(leaves) == 1:
        return leaves[0]
    half = 1 << (len(leaves) - 1).bit_length() - 1
    return digest(b"\x01" + merkle_root(leaves[:half]) + merkle_root(leaves[half:]))


class Elements:
    """The trees of a chain's elements. A node's hash only names its place, so they cost nothing."""

    def __init__(self, count):
        self.count = count

    @staticmethod
    def node(level, place):
        return (number(level) + number(place)) * 2

    def siblings(self, index):
        height = (index ^ self.count).bit_length() - 1
        return [(level, index >> level ^ 1) for level in range(height)]

    def proof(self, index):
        return listed([self.node(*place) for place in self.siblings(index)])

    def multiproof(self, indexes):
        """The siblings that are above no leaf: the rightmost tree's first, each from the left."""
        wanted = {place for index in indexes for place in self.siblings(index)}
        wanted -= {(level, place ^ 1) for level, place in wanted}

        def order(node):
            first_leaf = node[1] << node[0]
            return (first_leaf ^ self.count).bit_length(), first_leaf

        return b"".join(self.node(*node) for node in sorted(wanted, key=order))


# A form is a count of bytes, a tuple of forms in a row, a list of one form that is repeated, a
# dictionary of forms by the byte that comes first, or the name of one of Reader's methods.
CONTRACT = 392
POLICIES = {1: 8, 2: 8, 3: 32, 4: 32, 5: "threshold", 6: 32, 7: (8, [(16, [1])], 8)}
SATISFIED = ({1: POLICIES}, [64], [32])
RESOLUTIONS = {0: (128, CONTRACT, 128), 1: ("leaf", 72, 64, [32]), 2: ()}
FIELDS = {
    "inputs": [("leaf", 88, SATISFIED)],
    "outputs": [48],
    "fund_inputs": [("leaf", 88, 32, SATISFIED)],
    "fund_outputs": [40],
    "contracts": [CONTRACT],
    "revisions": [("leaf", 32, CONTRACT, CONTRACT)],
    "resolutions": [("leaf", 32, CONTRACT, RESOLUTIONS)],
    "attestations": [(32, [1], [1], 64)],
    "data": [1],
    "foundation": 32,
    "fee": "fee",
}


class Reader:
    """Raises ValueError or KeyError for what it cannot read."""

    def __init__(self, data):
        self.data, self.place, self.fees = data, 0, 0
        self.leaves = {}  # Their indexes, by where each one's proof is.

    def take(self, size):
        self.place += size
        if self.place > len(self.data):
            raise ValueError("unexpected EOF")
        return self.data[self.place - size : self.place]

    def number(self, size=8):
        return int.from_bytes(self.take(size), "little")

    def read(self, form):
        match form:
            case int():
                self.take(form)
            case str():
                getattr(self, form)()
            case dict():
                self.read(form[self.number(1)])
            case tuple():
                for part in form:
                    self.read(part)
            case list():
                for _ in range(self.number()):
                    self.read(form[0])

    def leaf(self):
        if (index := self.number()) != NO_LEAF_YET:
            self.leaves[self.place] = index
        self.read([32])

    def threshold(self):
        self.read((POLICIES,) * self.take(2)[1])

    def fee(self):
        self.fees += self.number(16)

    def transaction(self):
        """Returns where it starts and ends, and its leaves."""
        start, self.leaves = self.place, {}
        self.read({2: ()})
        mask = self.number()
        self.read(tuple(form for bit, form in enumerate(FIELDS.values()) if mask >> bit & 1))
        return start, self.place, self.leaves

    def transactions(self, elements):
        """Reads the end of a block. Returns its transactions with their own proofs again."""
        found = [self.transaction() for _ in range(self.number())]
        indexes = {index for _, _, leaves in found for index in leaves.values()}
        implied = Elements(self.number())
        if any(implied.siblings(index) != elements.siblings(index) for index in indexes):
            raise ValueError("invalid leaf index")
        if self.data[self.place :] != elements.multiproof(indexes):
            raise ValueError("invalid multiproof")
        return [self.with_proofs(*one, elements) for one in found]

    def with_proofs(self, start, end, leaves, elements):
        parts = []
        for place, index in leaves.items():
            parts += self.data[start:place], elements.proof(index)
            start = place + 8
        return b"".join(parts) + self.data[start:end]


class Transaction:
    """A v2 transaction, made of fields that are already encoded."""

    def __init__(self, **fields):
        mask = sum(1 << bit for bit, name in enumerate(FIELDS) if name in fields)
        self.data = b"\x02" + number(mask) + b"".join(fields.get(name, b"") for name in FIELDS)
        reader = Reader(self.data)
        proofs = sum(
            int.from_bytes(self.data[at : at + 8], "little") for at in reader.transaction()[2]
        )
        self.fee = reader.fees
        framing = 9 + sum({"fee": 16, "foundation": 0}.get(name, 8) for name in fields)
        self.weight = len(self.data) - 32 * proofs - framing


def element(elements, index, size):
    proof = number(0) if index == NO_LEAF_YET else elements.proof(index)
    return number(index) + proof + os.urandom(32 + size)


def satisfied(policy, signatures=0, preimages=0):
    proofs = (listed([os.urandom(size)] * n) for size, n in ((64, signatures), (32, preimages)))
    return b"\x01" + policy + b"".join(proofs)


WALLETS = satisfied(
    b"\x07" + number(0) + listed([bytes(16) + number(32) + bytes(32)]) + number(1), signatures=1
)
LIGHTEST = satisfied(b"\x05\0\0")


def payment(elements, indexes, policy=WALLETS):
    """A simple payment. With one input it weighs 362, so 5,524 fill a block."""
    inputs = [element(elements, index, 56) + policy for index in indexes]
    return Transaction(inputs=listed(inputs), outputs=listed([os.urandom(48)] * 2), fee=coins(1000))


def one_of_everything(elements, indexes):
    """A transaction with every kind of field. It spends the elements at eight indexes."""
    indexes, random = iter(indexes), os.urandom

    def parent(size):
        return element(elements, next(indexes), size)

    simple = b"".join(bytes([kind]) + random(POLICIES[kind]) for kind in (1, 2, 3, 4, 6))
    nested = satisfied(b"\x05\x01\x01" * 20 + b"\x05\x04\x05" + simple, 1, 1)
    unplaced = number(NO_LEAF_YET) + listed([random(32)]) + random(88)
    storage_proof = parent(40) + random(64) + listed([random(32)] * 3)
    endings = b"\0" + random(648), b"\x01" + storage_proof, b"\x02"
    return Transaction(
        inputs=listed([parent(56) + nested, unplaced + LIGHTEST, parent(56) + WALLETS]),
        outputs=listed([random(48)] * 2),
        fund_inputs=listed([parent(56) + random(32) + WALLETS]),
        fund_outputs=listed([random(40)]),
        contracts=listed([random(CONTRACT)]),
        revisions=listed([parent(CONTRACT) + random(CONTRACT)]),
        resolutions=listed([parent(CONTRACT) + ending for ending in endings]),
        attestations=listed([random(32) + number(1) + b"k" + number(2) + b"vv" + random(64)]),
        data=number(5) + b"hello",
        foundation=random(32),
        fee=coins(3 << 64),
    )
