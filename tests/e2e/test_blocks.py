"""Each block is followed on the node's chain until it is final or orphaned."""

import contextlib
import dataclasses
import resource
import sqlite3

import pytest
from accounts import find_block
from harness import blocks_in, node_section, until
from standin.stratum import Miner


def passes(node, count=2):
    """Waits until the pool has looked at the chain again."""
    goal = node.rpc_calls["chain_getFinalizedHead"] + count
    until(lambda: node.rpc_calls["chain_getFinalizedHead"] >= goal)


def test_a_block_is_confirmed_and_then_final(farm, node):
    server = farm.pool(node_section(node))
    nonce = find_block(server, node)
    block = server.block_reaches("confirmed")
    (imported,) = node.imported
    assert (block["nonce"], block["height"], block["worker"]) == (nonce, 1001, "rig/gpu0")
    assert (block["chain_hash"], block["worthless"]) == (imported.hash.hex(), False)
    assert (block["reward"], block["reward_source"]) == (str(imported.reward), "chain")

    node.grow(99)
    passes(node)
    assert server.list_all("blocks") == [block] and server.list_all("payouts") == []
    node.grow()
    assert server.block_reaches("final") == block | {"state": "final"}
    assert [part["amount"] for part in server.list_all("payouts")] == [block["reward"]]


def test_a_reorganised_block_is_orphaned_only_once_its_rival_is_final(farm, node):
    server = farm.pool(node_section(node))
    find_block(server, node)
    server.block_reaches("confirmed")
    node.reorganise(1)
    assert server.block_reaches("submitted")["chain_hash"] is None
    node.finalize(1000)
    passes(node)
    assert server.list_all("blocks")[0]["state"] == "submitted"
    node.finalize(1001)
    block = server.block_reaches("orphaned")
    assert (
        block["reward"] is None and server.list_all("payouts") == server.list_all("balances") == []
    )
    refusal = server.expect(409, "PATCH", f"/v1/blocks/{block['block']}", {"reward": "1"})
    assert "orphaned" in refusal["error"]["message"]


def test_a_reorganised_block_can_come_back(farm, node):
    server = farm.pool(node_section(node))
    find_block(server, node)
    block = server.block_reaches("confirmed")
    node.reorganise(1)
    server.block_reaches("submitted")
    node.restore()
    node.finalize()
    assert server.block_reaches("final") == block | {"state": "final"}


def test_anothers_block_with_our_nonce_is_not_ours(farm, node):
    server = farm.pool(node_section(node))
    nonce = find_block(server, node)
    server.block_reaches("confirmed")
    node.reorganise(1, seal=bytes.fromhex(nonce))
    node.finalize()
    server.block_reaches("orphaned")


def test_a_block_that_was_never_imported_is_orphaned(farm, node):
    node.lose_results = True
    server = farm.pool(node_section(node))
    find_block(server, node)
    passes(node)
    node.grow(120)
    server.block_reaches("orphaned")


def test_a_lost_reply_loses_no_block(farm, node):
    node.hang_up_on_result = True
    server = farm.pool(node_section(node))
    find_block(server, node)
    server.block_reaches("confirmed")
    server.lease_of(node)
    assert len(server.list_all("blocks")) == len(node.imported) == len(node.results) == 1


def test_a_block_whose_packet_is_lost_is_sent_again(farm, node):
    server = farm.pool(node_section(node))
    lease = server.lease_of(node)
    offsets = blocks_in(lease, 50)[:1]
    node.blackhole = True
    server.claim(lease, offsets)
    node.blackhole = False
    server.block_reaches("confirmed")


@pytest.mark.parametrize(
    ("fault", "methods"),
    [
        ("error", None),
        ("garbage", None),
        ("http500", None),
        ("close", None),
        ("hang", None),
        ("null", {"chain_getBlockHash"}),
        ("null", {"chain_getHeader"}),
        ("error", {"chain_getBlockHash"}),
        ("error", {"chain_getFinalizedHead"}),
    ],
)
def test_an_rpc_fault_decides_nothing_and_stops_no_mining(clock, farm, node, fault, methods):
    server = farm.pool(node_section(node))
    until(lambda: server.upstream().get("height"))
    node.rpc_fault_methods, node.rpc_fault = methods, fault
    node.grow(20)  # The pool's idea of the height is now well out of date.
    find_block(server, node)
    until(lambda: node.imported)
    node.grow(110)
    if methods == {"chain_getBlockHash"} and fault == "null":
        passes(node)
    else:
        clock.advance_until(
            lambda: "cannot be followed" in (server.upstream()["warning"] or ""), 0.25
        )
    assert server.list_all("blocks")[0]["state"] == "submitted"
    server.lease_of(node)

    node.rpc_fault = None
    assert server.block_reaches("final")["height"] == 1021
    until(lambda: server.upstream()["warning"] is None)


def test_a_block_that_the_node_does_not_import_raises_an_alert(clock, farm, node):
    node.lose_results = True
    server = farm.pool(node_section(node, failover_seconds=60))
    until(lambda: server.upstream().get("height"))
    find_block(server, node)
    clock.advance(7)
    server.logged("block 1 at height 1001 has not reached its node")
    until(lambda: "block_refused" in [one["kind"] for one in server.list_all("alerts")])
    node.lose_results = False
    assert server.block_reaches("confirmed")["reason"] is None


def on_another_network(node):
    """Gives a node another genesis block, and grows its chain well past the test's blocks."""
    first, at = dataclasses.replace(node.chain.at(0), hash=b"\xee" * 32), node.chain.at
    node.chain.at = lambda height, tip=None: at(height, tip) if height else first
    node.network = "Another stand-in"
    node.grow(120)
    return node


def test_a_node_on_another_network_is_refused_and_orphans_nothing(farm, node, make_node):
    server = farm.pool(node_section(node))
    find_block(server, node)
    block = server.block_reaches("confirmed")
    server.stop()
    other = on_another_network(make_node())
    for settings in {}, {"genesis": "ee" * 32}:
        server = farm.pool(node_section(other, **settings))
        cause = server.reaches("refused")["cause"]
        assert node.network in cause and other.network in cause
        polls = other.rpc_calls["system_health"]
        until(lambda polls=polls: other.rpc_calls["system_health"] > polls + 2)
        assert server.list_all("blocks") == [block] and "lease" not in server.work()[1]
        server.stop()


def test_a_block_orphaned_by_an_rpc_that_was_always_wrong_is_found_again(farm, node, make_node):
    wrong = on_another_network(make_node())
    server = farm.pool(node_section(node, rpc=wrong.rpc_url))
    find_block(server, node)
    passes(wrong)
    wrong.grow(120)
    server.block_reaches("orphaned")
    server.stop()
    node.finalize()
    server = farm.pool(node_section(node))
    server.reaches("refused")
    server.stop()
    server = farm.pool(node_section(node, genesis="0x" + node.chain.at(0).hash.hex()))
    assert server.block_reaches("final")["height"] == 1001
    assert len(server.list_all("payouts")) == 1


def test_a_block_found_before_the_rpc_ever_answered(farm, node):
    node.rpc_fault = "close"
    server = farm.pool(node_section(node))
    find_block(server, node)
    until(lambda: node.imported)
    node.grow(110)
    node.rpc_fault = None
    assert server.block_reaches("final")["height"] == 1001


@pytest.mark.parametrize("name", ["main", "renamed"])
def test_following_outlives_both_sides(farm, node, name):
    server = farm.pool(node_section(node))
    find_block(server, node)
    block = server.block_reaches("confirmed")
    server.kill()
    node.stop()
    server = farm.pool(node_section(node, name, failover_seconds=1))
    server.reaches("unreachable", name)
    node.pruned = True
    node.start()
    node.grow(110)
    assert server.block_reaches("final") == block | {"state": "final"}


def test_a_block_with_no_upstream_to_follow_it_is_pointed_out(farm, node):
    server = farm.pool(node_section(node))
    find_block(server, node)
    server.stop()
    log = farm.server().log()
    assert "cannot be followed until there is a quantus upstream" in log
    assert "is --config missing?" in log


def test_a_block_that_was_stored_and_not_taken_is_sent_after_a_restart(farm, node):
    node.lose_results = True
    server = farm.pool(node_section(node))
    find_block(server, node)
    until(lambda: node.results)
    server.kill()
    node.lose_results = False
    farm.pool(node_section(node)).block_reaches("confirmed")


@pytest.mark.parametrize("listener", ["http", "stratum"])
def test_a_block_that_was_sent_and_not_stored_is_found_on_the_chain(farm, node, listener):
    flags = ["--share-difficulty", 1, "--stratum", "127.0.0.1:0"]
    server = farm.pool(node_section(node), *flags)
    token = server.token("alice")
    lease = server.lease_of(node, token=token)
    offsets = blocks_in(lease, 50)
    server.claim(lease, [min(set(range(50)) - set(offsets))], token)

    # While the test holds the database's lock, the server sends the block and stores nothing.
    with contextlib.closing(sqlite3.connect(server.data / "adit.db")) as stored:
        stored.execute("BEGIN IMMEDIATE")
        node.on_import = server.kill
        with pytest.raises((OSError, AssertionError)):
            if listener == "http":
                server.claim(lease, offsets[:1], token)
            else:
                with Miner(server.stratum_port()) as miner:
                    miner.login("alice.rig", token)
                    miner.submit(miner.solve(difficulty=50))
        assert stored.execute("SELECT count(*) FROM blocks").fetchone() == (0,)

    # The next run cannot search the chain. The one after must, and must not pay the late share.
    node.grow(110)
    node.rpc_fault = "close"
    server = farm.pool(node_section(node), *flags)
    lease = server.lease_of(node, "late")
    server.claim(lease, [min(set(range(50)) - set(blocks_in(lease, 50)))])
    server.stop()
    node.rpc_fault = None
    server = farm.pool(node_section(node), *flags)
    block = server.block_reaches("final")
    assert (block["nonce"], block["worker"]) == (node.imported[0].nonce.hex(), None)
    assert block["held"] and server.list_all("payouts") == server.list_all("balances") == []
    server.adit("blocks", "release", 1)
    parts = [(part["account"], part["amount"]) for part in server.list_all("payouts")]
    assert parts == [("alice", block["reward"])]


@pytest.mark.parametrize("ending", ["recovery", "kill"])
def test_blocks_get_through_while_the_disk_is_full(farm, node, ending):
    server = farm.pool(node_section(node))
    server.claim(server.lease_of(node), [])
    until(lambda: server.upstream().get("height"))
    # The limit holds for the server's text log too, which stays below it.
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (8192, resource.RLIM_INFINITY))
    node.grow(10)
    server.logged("cannot write to the database")
    for count in (1, 2):
        lease = server.lease_of(node)
        body = {"lease": lease["lease"], "offsets": blocks_in(lease, 50)[:1]}
        server.expect(503, "POST", "/v1/claims", body)
        until(lambda count=count: len(node.imported) == count)

    if ending == "recovery":
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    else:
        server.kill()
        server = farm.pool(node_section(node))
    node.grow(110)
    found = [server.block_reaches("final", index)["chain_hash"] for index in range(2)]
    assert found == [block.hash.hex() for block in node.imported]


def test_a_spare_sees_a_dead_nodes_block_to_its_end(farm, node, make_node):
    spare = make_node()
    server = farm.pool(node_section(node) + node_section(spare, "spare"))
    find_block(server, node)
    server.block_reaches("confirmed")
    node.stop()
    spare.chain = node.chain
    spare.grow(110)
    assert server.block_reaches("final")["upstream"] == "main"


def test_a_node_that_has_fallen_behind_orphans_nothing(farm, node):
    server = farm.pool(node_section(node))
    until(lambda: server.upstream().get("height"))
    node.rpc_fault = "close"
    server.logged("cannot be followed")
    node.grow(20)
    find_block(server, node)
    tip = until(lambda: node.imported)[0]
    node.chain.best, node.rpc_fault = node.chain.at(1000), None
    passes(node)
    node.chain.best = tip
    node.grow(110)
    assert server.block_reaches("final")["height"] == 1021


def test_a_block_of_the_nodes_other_miners_is_not_claimed(farm, node):
    server = farm.pool(node_section(node))
    server.claim(server.lease_of(node), [])
    server.kill()
    node.chain.seal(node._template, bytes(63) + b"\1")
    node.grow(110)
    server = farm.pool(node_section(node))
    find_block(server, node)
    server.block_reaches("confirmed")
    assert len(server.list_all("blocks")) == 1
