"""Sia's own minerd, which Debian lacks. These tests skip unless $ADIT_MINERD names it."""

import concurrent.futures

import pytest
from harness import until
from headers import (
    claim_block,
    claim_share,
    header_at,
    lease_on,
    node_section,
    nothing_stored,
    solutions,
    statement,
)
from real_minerd import (
    ANYONE,
    BY_KEY,
    FACTOR,
    WALLET,
    Minerd,
    attestation,
    contract,
    mixed_policy,
    note,
    output,
    renewal,
    spend,
    spend_by_key,
)
from real_nodes import PASSWORD
from standin.sia import COIN
from standin.sia_wire import NO_LEAF_YET, digest

SUBSIDY = 300000 * COIN


class Network:
    """Two connected nodes, and a pool on the first."""

    def __init__(self, farm):
        self.farm, self.node, self.peer = farm, Minerd(farm), Minerd(farm, 1)
        self.peer.call("syncer/connect", self.node.address)
        self.start()

    def start(self):
        settings = {"password": PASSWORD, "refresh_seconds": 3, "failover_seconds": 60}
        section = node_section("minerd", self.node, **settings)
        self.server = self.farm.pool(section, "--share-difficulty", 1)

    def lease(self):
        """Returns a lease of the node's current template, and the chain's target."""
        template = self.node.template()
        lease = lease_on(self.server, bytes.fromhex(template["commitment"]))
        return lease, int(template["target"], 16)

    def mine(self):
        return self.await_block(claim_block(self.server, *self.lease()))

    def await_block(self, header):
        """Returns the block once both nodes have it as their tip."""
        id = digest(header).hex()
        until(lambda: self.node.tip()["id"] == self.peer.tip()["id"] == id)
        return self.peer.call(f"consensus/blocks/{id}")

    def make_coins(self, count, source, basis=None):
        self.node.send([spend(source, ANYONE, [output(COIN, WALLET)] * count)], basis)
        self.mine()
        return self.node.coins_for(WALLET), self.node.tip()

    def pay(self, coins, basis):
        """Each payment weighs 362, so 5,524 fill a block."""
        outputs = [output(COIN // 4)] * 2
        for first in range(0, len(coins), 2000):
            self.node.send([spend(one, WALLET, outputs) for one in coins[first:][:2000]], basis)


@pytest.fixture
def network(farm):
    return Network(farm)


def count_in(block):
    return len(block["v2"]["transactions"])


def test_blocks_have_the_nodes_nonce_factor_and_are_paid(network):
    for height in range(1, 6):
        assert int(network.lease()[0]["stride"]) == FACTOR
        assert network.mine()["v2"]["height"] == height
    assert network.server.block_reaches("final", 2)["reward"] == str(SUBSIDY)
    until(lambda: sum(amount for _, amount in statement(network.server)) == 3 * SUBSIDY)
    network.server.audit()


def test_a_node_with_no_peers_keeps_the_block_that_it_could_not_broadcast(farm):
    node = Minerd(farm)
    section = node_section("minerd", node, password=PASSWORD, force_authoring=True)
    server = farm.pool(section, "--share-difficulty", 1)
    header = claim_block(server, lease_on(server), int(node.template()["target"], 16))
    assert server.block_reaches("confirmed")["hash"] == node.tip()["id"] == digest(header).hex()
    server.logged("not taken for the best: .*failed to broadcast block outline: no peers")


def test_a_full_block_is_accepted(network):
    coins, basis = network.make_coins(22000, network.node.coins_for(ANYONE)[0])
    network.pay(coins[::4], basis)
    assert count_in(network.mine()) == 5500
    reward = network.server.block_reaches("confirmed", 1)["reward"]
    assert reward == str(SUBSIDY + 5500 * COIN // 2)


def test_a_node_with_ten_blocks_worth_of_transactions_is_mined(network):
    sources, genesis = network.node.coins_for(ANYONE), network.node.tip()
    for made in [network.make_coins(27500, source, genesis) for source in sources]:
        network.pay(*made)
    assert [count_in(network.mine()) for _ in range(2)] == [5524, 5524]
    assert "unreachable" not in network.server.log()


def test_a_block_that_would_be_too_long_to_send_is_shortened(network):
    """Each note weighs 3 and takes 20 bytes."""
    for _ in range(3):
        network.mine()
    for first in range(0, 260000, 20000):
        network.node.send([note(n.to_bytes(3, "big")) for n in range(first, first + 20000)])
    template = network.node.template()
    assert len(template["transactions"]) == 260000
    network.server.stop()  # So that the first lease is of the last template.
    network.start()
    header = claim_block(network.server, lease_on(network.server), int(template["target"], 16))
    assert count_in(network.await_block(header)) == 130000


def resolve(parent, kind, resolution):
    return [{"parent": parent, "type": kind, "resolution": resolution}]


def contract_transactions(changes, coin):
    """A transaction for each thing that can become of a contract."""
    made = [one["v2FileContractElement"] for one in changes["v2FileContractElementDiffs"]]
    proof = {"proofIndex": changes["chainIndexElement"], "leaf": "00" * 64}
    proof["proof"] = [digest(bytes(65)).hex()]
    return [
        {"fileContractResolutions": resolve(made[0], "storageProof", proof)},
        {"fileContractResolutions": resolve(made[1], "storageProof", proof)},
        {"fileContractResolutions": resolve(made[2], "expiration", {})},
        {"fileContractRevisions": [{"parent": made[3], "revision": contract(99, 1)[0]}]},
        spend(
            coin, ANYONE, [], 4, fileContractResolutions=resolve(made[4], "renewal", renewal(99))
        ),
    ]


def test_every_kind_of_transaction_is_accepted(network):
    node, deep = network.node, mixed_policy(100)
    genesis, fund = node.tip(), node.changes()["siafundElementDiffs"][0]["siafundElement"]
    outputs = [output(COIN, policy) for policy in (deep, BY_KEY, WALLET)] + [output(7)] * 2
    contracts = [contract(height)[0] for height in (1, 1, 1, 99, 99)]
    node.send([spend(node.coins_for(ANYONE)[0], ANYONE, outputs, 5 * 104, fileContracts=contracts)])
    network.mine()
    basis, small = node.tip(), node.coins_for(ANYONE)
    transactions = [
        *contract_transactions(node.changes(), small[0]),
        spend(small[1], ANYONE, newFoundationAddress=WALLET.address),
        spend(node.coins_for(deep)[0], deep, attestations=[attestation()], **note(b"hello")),
        spend_by_key(node.coins_for(BY_KEY)[0]),
        spend(node.coins_for(WALLET)[0], WALLET, [output(COIN)]),
    ]
    network.mine()  # The contracts expire.
    parent = node.send(transactions, basis)[-1]
    unplaced = {"id": parent["siacoinOutputs"][0]["id"], "siacoinOutput": output(COIN)}
    unplaced["stateElement"] = {"leafIndex": NO_LEAF_YET, "merkleProof": ["11" * 32]}
    node.send([spend(unplaced, ANYONE)])
    claim = {"parent": fund, "claimAddress": ANYONE.address, "satisfiedPolicy": ANYONE.json}
    node.send([{"siafundInputs": [claim], "siafundOutputs": [fund["siafundOutput"]]}], genesis)
    assert count_in(network.mine()) == len(transactions) + 2


def test_a_full_block_that_was_sent_and_not_stored_comes_to_light(network):
    network.node.send([spend(network.node.coins_for(ANYONE)[0], ANYONE, [output(1)] * 40000)])
    server, (lease, target) = network.server, network.lease()
    claim_share(server, lease, target)
    offset = solutions(lease, target)[0]

    def kill_once_it_is_sent():
        until(lambda: network.node.tip()["height"] == 1)
        server.kill()

    with concurrent.futures.ThreadPoolExecutor(1) as thread:
        thread.submit(kill_once_it_is_sent)
        with nothing_stored(server):
            server.claim(lease, [offset])
    network.start()
    found = network.server.block_reaches("confirmed")
    assert found["hash"] == digest(header_at(lease, offset)).hex()
