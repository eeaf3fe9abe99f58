"""Quantus's proof of work (a Poseidon2 sponge), header hash and addresses."""

import functools
import hashlib
import itertools
import struct

P = 2**64 - 2**32 + 1
BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"


def _words(text):
    return [int(word, 16) for word in text.split()]


INITIAL = _words("""
    c002e770975b1607 bca51a8dfe14593a 72938dfbe774f7f9 e4f2fe29e03234ac
    d5e0ba2f541b6449 ec33b868f3cc46c1 486dcb55419d475a 6c1cb2a358cc24f1
    e3f30d509a1436bb d9a64f068dca7c29 e59b3f57aabba1ae 2a3dd4505b478fdc
    ada1f8dc7676ed25 2711aa8b5509d516 4ae6acd0c9c92897 56eb3d6b5256d67a
    1f7a9d55923bf51e 3600427d397a7f68 e5076df75b72c3d0 fcd59aa12c6090ad
    cd895e8c68b57a9e 41df7ef9d730ae3e ee3e2b889abe977d d29bb7edbeb9c405
    7d5c08eef608e382 89ae889caaf0802c b35a8e976d2af617 db14234eafaf5173
    78f04462d48b1c98 265293b0e47ce88a 999a649b69b9d32f 64b0a186698e01d3
    ee0b22d0dfae8bb8 4fd53e50ca04a7ee 5762bfe181f25047 f51593e2beb5e3bd
    1e5e2b5760e32477 622462a1f9aaaeed aa284b3ecdb222ae 63c8e72f542bf3fc
    3ba588cacb43b5e0 23eda6f3c99150dd aad3bea4baac9a5a e9da8d699b94184a
    cdb13f4cd93e024c 902cbd0956f655e3 5b4e40ffc759532f de795c20a2357af7
""")
INTERNAL = _words("""
    97f7798a784ad863 d1d2bf082f60d4f0 69a377a79f9ad206 a9d06906a3858e24
    295275001eede5b5 5874e441117bd746 8a084bbba8ed86cc 3defd7645cde6425
    3998cfe6871cc137 3e52ef8bca48314a 964a209f85dc9ecc 3fcc9ee82cc4577e
    8e79b4a5d0096d6d 8492362ad2392556 ee72f470262574d6 1e0e18496da2444a
    0f3a74bf215eaac6 1b061b76a1c0ded3 192c42d86803d7a6 f6d49ff997ae0260
    3ec372e7a0fa3786 5538cdf4f23445d3
""")
TERMINAL = _words("""
    7b72c539e0ea4c6e 144573dae2ce9976 802028b68f35fc88 6d36c5022c4fe7c2
    a205d0ffa9b9def3 f6e7e38b1ea6ba2f 34f7909ae5258d64 b0464d9d77b97fca
    64ddb9d5de7e00a6 0ed0d75c27975d97 1cbb36f11127338b 6673e505cfd0b6ba
    605f902830872e01 3fd5eb927e95fe4f e81025b5a24c69cd f7d0ce75de23f74e
    f39942b6a8585089 6d808a08f7b71df6 f8806b6588f49a8b 57df2d8c2a32107a
    16e7c2074d654a2d 213de241fcf33835 b0f2b8905a0976f6 d8e3cf2bbd355417
    e498691679d9330f 763b45d2a3821b28 0908bf65eb0a1f0d 7691eb2d194b24f4
    0e43551233ae13b2 93c393dbfc2fe76f 98f607485d48cdea e3d95f30309819c0
    1ef581a93eaf6acf 0b24c1b7a030fca4 624370be5670b327 5f1e28615a11e486
    fe04051f909e042b 7257e5b147fd3803 e6ae134bb82f2e78 5711fd5cf4784511
    f83a42660c08c0bc 2cd8c96d9a3ce855 7d2ffb1bb0e17271 85ae1528caea3811
    52a345d5c7adb0b8 504c4c51f3faee94 bce34a649cfccaf9 e0a3389266fb6dc9
""")
DIAGONAL = _words("""
    c3b6c08e23ba9300 d84b5de94a324fb6 0d0c371c5b35b84f 7964f570e7188037
    5daf18bbd996604b 6743bc47b9595257 5528b9362c59bb70 ac45e25b7127b68b
    a2077d7dfbb606b5 f3faac6faee378ae 0c6388b51545e883 d27dbb6944917b60
""")


def _external(state):
    y = []
    for a, b, c, d in (state[:4], state[4:8], state[8:]):
        total = a + b + c + d
        y += total + a + 2 * b, total + b + 2 * c, total + c + 2 * d, total + d + 2 * a
    columns = [y[k] + y[4 + k] + y[8 + k] for k in range(4)]
    return [lane + column for lane, column in zip(y, columns * 3, strict=True)]


def _full_rounds(state, constants):
    for at in range(0, 48, 12):
        state = _external([(state[i] + constants[at + i]) ** 7 % P for i in range(12)])
    return state


def _permute(state):
    state = _full_rounds(_external(state), INITIAL)
    for constant in INTERNAL:
        state[0] = (state[0] + constant) ** 7 % P
        total = sum(state)
        state = [(DIAGONAL[i] * state[i] + total) % P for i in range(12)]
    return [lane % P for lane in _full_rounds(state, TERMINAL)]


def _absorb(elements, state=(0,) * 12):
    """A short last group is padded with zeros."""
    for at in range(0, len(elements), 8):
        pairs = itertools.zip_longest(state, elements[at : at + 8], fillvalue=0)
        state = _permute([lane + element for lane, element in pairs])
    return state


def _squeeze(state):
    return struct.pack("<4Q", *state[:4])


def _elements(data):
    data += b"\1" + bytes(-(len(data) + 1) % 4)
    return struct.unpack(f"<{len(data) // 4}I", data)


@functools.lru_cache(64)
def _midstate(header, nonce_front):
    return _absorb(struct.unpack("<16I", header + nonce_front))


def _absorb_work(header, nonce):
    assert len(header) == 32 and len(nonce) == 64
    return _absorb([*_elements(nonce[32:]), 1], _midstate(header, nonce[:32]))


def qpow(header, nonce):
    state = _absorb_work(header, nonce)
    return _squeeze(state) + _squeeze(_permute(state))


def target(difficulty):
    return (2**512 - 1) // difficulty


def solves(header, nonce, difficulty):
    return difficulty > 0 and int.from_bytes(qpow(header, nonce)) < target(difficulty)


def find_nonce(header, start, difficulty, *, unless=None):
    """The first nonce from `start` on that meets `difficulty` and does not meet `unless`."""
    assert unless is None or unless > difficulty, "no such nonce"
    limit = target(difficulty).to_bytes(64)
    for number in itertools.count(start):
        nonce = number.to_bytes(64)
        # The first half of the hash rules out nearly all, and saves a permutation.
        if (
            _squeeze(_absorb_work(header, nonce)) <= limit
            and solves(header, nonce, difficulty)
            and not (unless and solves(header, nonce, unless))
        ):
            return number


def header_hash(rpc_header, sealed):
    """The block hash, or else the mining hash, for which any seal is left out."""

    def words(name):
        return struct.unpack("<4Q", bytes.fromhex(rpc_header[name][2:]))

    logs = [bytes.fromhex(log[2:]) for log in rpc_header["digest"]["logs"]]
    if not sealed and logs and logs[-1][0] == 5:
        logs.pop()
    digest = (bytes([4 * len(logs)]) + b"".join(logs)).ljust(110, b"\0")[:110]
    elements = [*words("parentHash"), int(rpc_header["number"], 16)]
    for name in "stateRoot", "extrinsicsRoot", "zkTreeRoot":
        elements += words(name)
    return _squeeze(_absorb([*elements, *_elements(digest), 1]))


def address(account, network=189):
    """SS58, in which a network from 64 up takes two bytes."""
    if network < 64:
        data = bytes([network]) + account
    else:
        data = bytes([64 | network >> 2 & 63, network >> 8 | (network & 3) << 6]) + account
    data += hashlib.blake2b(b"SS58PRE" + data).digest()[:2]
    number, text = int.from_bytes(data), ""
    while number:
        number, digit = divmod(number, 58)
        text = BASE58[digit] + text
    return "1" * (len(data) - len(data.lstrip(b"\0"))) + text
