"""RPX256 from its definition, slowly and with no code of Adit's."""

import hashlib

P = 2**64 - 2**32 + 1
ROW = [7, 23, 8, 26, 13, 10, 9, 7, 6, 22, 21, 8]
STREAM = hashlib.shake_256(f"RPO({P},12,4,128)".encode()).digest(9 * 12 * 14)
WORDS = [int.from_bytes(STREAM[at : at + 9], "little") for at in range(0, len(STREAM), 9)]
KEYS = [WORDS[at : at + 12] for at in range(0, len(WORDS), 12)]
EMPTY = bytes(32)


def mds_add(state, keys):
    return [(keys[i] + sum(ROW[j - i] * state[j] for j in range(12))) % P for i in range(12)]


def cubic_pow7(a):
    x, y, z = a
    for _ in range(6):
        cube, fourth = y * a[2] + z * a[1], z * a[2]
        x, y, z = (
            x * a[0] + cube,
            x * a[1] + y * a[0] + cube + fourth,
            x * a[2] + y * a[1] + z * a[0] + fourth,
        )
    return [x % P, y % P, z % P]


def permute(state):
    for turn in 0, 4, 8:
        state = [pow(lane, 7, P) for lane in mds_add(state, KEYS[turn])]
        state = [pow(lane, 10540996611094048183, P) for lane in mds_add(state, KEYS[turn + 1])]
        state = [lane + key for lane, key in zip(state, KEYS[turn + 2], strict=True)]
        state = [lane for at in (0, 3, 6, 9) for lane in cubic_pow7(state[at : at + 3])]
    return mds_add(state, KEYS[12])


def node_of(state):
    return b"".join(lane.to_bytes(8, "big") for lane in state[:4])


def leaf(words):
    state = [0] * 8 + [len(words) % 8, 0x4C4D464C, 0, 0]
    for at in range(0, len(words), 8):
        state = permute((words[at : at + 8] + [0] * 8)[:8] + state[8:])
    return node_of(state)


def parent(left, right):
    both = left + right + EMPTY
    return node_of(permute([int.from_bytes(both[at : at + 8], "big") for at in range(0, 96, 8)]))


def root(nodes):
    """The Merkle root of the leaves, padded with empty ones to a power of two."""
    empty = EMPTY
    while len(nodes) > 1:
        nodes = [parent(*[*nodes[at : at + 2], empty][:2]) for at in range(0, len(nodes), 2)]
        empty = parent(empty, empty)
    return nodes[0]
