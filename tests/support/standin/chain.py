"""The chain behind the stand-in node.

Hashing in Python is slow, so other miners' seals meet no difficulty, and history further back
than RECENT blocks from the start has made-up hashes.
"""

import functools
import hashlib
import os
import time
from dataclasses import dataclass

from .qpow import header_hash
from .runtime import CENT, Runtime

RECENT = 128
AUTHOR, SEAL = "0x06706f775f80", "0x05706f775f0101"
OURS, OTHERS = b"\x42" * 32, b"\x77" * 32  # Inner hashes.
SUBSIDY, FEES = 29 * CENT, 3 * CENT


@dataclass(frozen=True)
class Terms:
    """What a block pays, and the runtime that it leaves for its children."""

    fees: int = FEES
    volume_fees: tuple = ()
    runtime: Runtime = Runtime()  # noqa: RUF009


@dataclass(frozen=True)
class Block:
    height: int
    hash: bytes
    header: dict
    milliseconds: int
    terms: Terms = Terms()

    @property
    def reward(self):
        return SUBSIDY + self.terms.fees + sum(fee // CENT * CENT for fee in self.terms.volume_fees)

    @property
    def author(self):
        return bytes.fromhex(self.header["digest"]["logs"][0].removeprefix(AUTHOR))

    @property
    def parent_hash(self):
        return bytes.fromhex(self.header["parentHash"][2:])

    @property
    def mining_hash(self):
        return header_hash(self.header, sealed=False)

    @property
    def nonce(self):
        return bytes.fromhex(self.header["digest"]["logs"][-1].removeprefix(SEAL))


def _header(parent_hash, height, seed, logs):
    header = {"parentHash": "0x" + parent_hash.hex(), "number": hex(height)}
    for name in "stateRoot", "extrinsicsRoot", "zkTreeRoot":
        header[name] = "0x" + hashlib.sha256(name.encode() + seed).hexdigest()
    return header | {"digest": {"logs": logs}}


def _template(parent, author, seed):
    return _header(parent.hash, parent.height + 1, seed, [AUTHOR + author.hex()])


def _seal(parent, template, nonce, terms, seconds):
    header = template | {"digest": {"logs": [*template["digest"]["logs"], SEAL + nonce.hex()]}}
    block_hash = header_hash(header, sealed=True)
    return Block(parent.height + 1, block_hash, header, round(1000 * seconds), terms)


def _foreign(parent, seed, nonce=None):
    template, terms = _template(parent, OTHERS, seed), Terms(runtime=parent.terms.runtime)
    return _seal(parent, template, nonce or hashlib.sha512(seed).digest(), terms, time.time())


def _old_hash(height):
    """A made-up hash that ends in the height, so that an old block need not be stored."""
    return hashlib.sha224(height.to_bytes(4)).digest() + height.to_bytes(4)


def _old_block(height):
    block_hash = _old_hash(height)
    if height == 0:
        return Block(0, block_hash, _header(bytes(32), 0, block_hash, []), 0)
    logs = [AUTHOR + OTHERS.hex(), SEAL + hashlib.sha512(block_hash).hexdigest()]
    header = _header(_old_hash(height - 1), height, block_hash, logs)
    return Block(height, block_hash, header, 12000 * height)


@functools.cache
def _recent_blocks(height):
    blocks = [_old_block(max(height - RECENT, 0))]
    while blocks[-1].height < height:
        blocks.append(_foreign(blocks[-1], blocks[-1].hash))
    return blocks


class Chain:
    """One thread changes it. Any may read it, since a branch wins by a single assignment."""

    def __init__(self, height):
        recent = _recent_blocks(height)
        self._blocks = {block.hash: block for block in recent}
        self._old_height = recent[0].height
        self._displaced = None
        self.terms = Terms()  # Of our own miners' blocks.
        self.clock = time.time
        self.finality_depth = 100
        self.finalized = 0
        self._adopt(recent[-1])

    def by_hash(self, block_hash):
        """Any block, on any branch, or None."""
        height = int.from_bytes(block_hash[-4:])
        if height < self._old_height and block_hash == _old_hash(height):
            return _old_block(height)
        return self._blocks.get(block_hash)

    def at(self, height, tip=None):
        """The block at that height on the best branch (or that of `tip`), or None."""
        if height < self._old_height:
            return _old_block(height)
        block = tip or self.best
        while block.height > height:
            block = self._blocks[block.parent_hash]
        return block if block.height == height else None

    def events(self, block):
        """The block's events, as encoded by the runtime that its parent left."""
        runtime, terms = self.by_hash(block.parent_hash).terms.runtime, block.terms
        return runtime.block_events(block.author, SUBSIDY, terms.fees, terms.volume_fees)

    def template(self):
        """A new header for our own miners, with no seal yet."""
        return _template(self.best, OURS, os.urandom(16))

    def seal(self, template, nonce):
        block = _seal(self.best, template, nonce, self.terms, self.clock())
        assert block.parent_hash == self.best.hash
        self._blocks[block.hash] = block
        self._adopt(block)
        return block

    def grow(self, count):
        self._adopt(self._extend(self.best, count))

    def finalize(self, height):
        assert self.finalized <= height <= self.best.height
        self.finalized = height

    def reorganise(self, depth, extra, seal):
        self._switch(self._extend(self.at(self.best.height - depth), depth + extra, seal))

    def restore(self):
        assert self._displaced, "nothing was displaced"
        self._switch(self._extend(self._displaced, self.best.height - self._displaced.height + 1))

    def _extend(self, block, count, first_seal=None):
        for index in range(count):
            block = _foreign(block, os.urandom(16), None if index else first_seal)
            self._blocks[block.hash] = block
        return block

    def _switch(self, tip):
        assert self.at(self.finalized, tip) == self.at(self.finalized), "would undo a final block"
        self._displaced = self.best
        self._adopt(tip)

    def _adopt(self, tip):
        self.best = tip
        if self.finality_depth is not None:
            self.finalized = max(self.finalized, tip.height - self.finality_depth)
