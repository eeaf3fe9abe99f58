"""The stand-ins judge Adit, so they are held to published answers first."""

from standin.chain import Chain
from standin.qpow import address, find_nonce, header_hash, qpow, solves, target

# Block 1233521 of the Planck test network.
NONCE = bytes(48) + bytes.fromhex("d38a3b583aa1b156d7a3bc40f90358c5")
HEADER = {
    "parentHash": "0x16b35db697f9e6c38c75db032431ca0db882c0d2760c5ff3cba1989ef133bff3",
    "number": "0x12d271",
    "stateRoot": "0xe2240c9a287eedd36558c4f3ceb3127cd596ef12175e0531d01c7b07b2b559f5",
    "extrinsicsRoot": "0x2ebadcf147739198b4de8d3a74f352181c4f8233818a1d6d9fcf0552260c22d1",
    "zkTreeRoot": "0xad1be08461a945622845df5e7afe593d734792ad8cfe9be18ec4d3e184e386f6",
    "digest": {
        "logs": [
            "0x06706f775f80792cfdaab9d9cfad6f0dcb69e0c2d6eb3f28dcf4bf9791da4635d1031d48e2d7",
            "0x05706f775f0101" + NONCE.hex(),
        ]
    },
}
BLOCK_HASH = bytes.fromhex("1bb1bf45ad108fa7f1daaf9289cffe7fd2a4686ac0e49fbeac0b9aa92d0802aa")
MINING_HASH = bytes.fromhex("446efb2824033ac370e424d899f895bc4b264d5f2e315266a675232a74df6620")


def test_hash():
    assert qpow(bytes(32), bytes(64)).hex() == (
        "8e64e3d8e0f38f882e8501f9e525df0a95d2e91e9cfc32c9248d756fb07780e2"
        "f8fdca2c5a54441e6fcd8d774a5f6aae72f36d1c76bc19f691a0d4f6c607e8cc"
    )


def test_target_of_a_public_pool():
    assert f"{target(10**10):0128x}" == (
        "000000006df37f675ef6eadf5ab9a2072d44268d97df837e6748956e5c6c2117"
        "501e68855669e4b8356cf292464d9e16cc8d4655f8fb96f429b149fc87d74da4"
    )


def test_real_block():
    assert header_hash(HEADER, sealed=True) == BLOCK_HASH
    assert header_hash(HEADER, sealed=False) == MINING_HASH
    assert solves(MINING_HASH, NONCE, 18517128)
    assert not solves(MINING_HASH, NONCE, 18517129)


def test_search_finds_the_real_seal():
    number = int.from_bytes(NONCE)
    assert find_nonce(MINING_HASH, number - 20, 10**7) == number
    assert find_nonce(MINING_HASH, number, 2) == number
    assert find_nonce(MINING_HASH, number, 2, unless=10**7) > number


def test_address():
    account = bytes.fromhex("072727bd950161f99d0356cc49a39ad10b68c06c738395be5d52a4a86ef5088e")
    assert address(account) == "qzjccbu7hNZ4JGzkhTp2NGKeSyhueBV5ixD1PdEyZawF8XPZ9"


def test_a_sealed_template_keeps_its_mining_hash():
    chain = Chain(3)
    template = chain.template()
    block = chain.seal(template, NONCE)
    assert block.mining_hash == header_hash(template, sealed=False)
    assert (block.height, block.nonce, block.parent_hash) == (4, NONCE, chain.at(3).hash)
