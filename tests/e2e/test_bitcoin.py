"""The Bitcoin-family upstream, against a stand-in. test_real_nodes.py has a real node."""

import functools
import random

import pytest
from harness import until
from headers import claim_block, claim_share, hash_of, lease_on, node_section, solutions, statement
from standin.bitcoin import ADDRESS, GENESIS, MASTERNODE, SCRIPT_ADDRESS, Node, address_of


@pytest.fixture
def make_node(stack):
    return lambda **options: stack.enter_context(
        Node(functools.partial(hash_of, "quark"), **options)
    )


def start(farm, node, **settings):
    section = node_section("bitcoin", node, **{"payout_address": ADDRESS} | settings)
    return farm.pool(section, "--share-difficulty", 1)


def lease_of(server, node):
    return lease_on(server, bytes.fromhex(node.getbestblockhash())[::-1])


def refusals(server, wait=until):
    def told():
        alerts = server.list_all("alerts")
        return [alert["message"] for alert in alerts if alert["kind"] == "block_refused"]

    return wait(told)


def test_blocks_are_whole_at_every_height_and_count_of_transactions(farm, make_node):
    node, chance = make_node(height=0), random.Random(7)
    server = start(farm, node)
    heights = [1, 16, 17, 127, 128, 255, 256, 32767, 32768, 2**23, 2**24]
    counts = [0, 1, 2, 3, 4, 5, 6, 11, 251, 252, 1000]
    for height, count in zip(heights, counts, strict=True):
        with node.lock:
            node.transactions = [chance.randbytes(chance.randint(60, 300)) for _ in range(count)]
            node.height = height - 2
            node.grow()
        claim_block(server, lease_of(server, node), node.target)
        until(lambda height=height: node.height == height)
    assert len(node.blocks) == len(heights) and "refused" not in server.log()


def test_a_block_is_known_by_its_proof_of_work_and_paid(farm, make_node):
    node = make_node()
    server = start(farm, node)
    header = claim_block(server, lease_of(server, node), node.target)
    block = server.block_reaches("confirmed")
    assert (block["chain"], block["height"]) == ("quark", 21)
    assert block["chain_hash"] == block["hash"] == hash_of("quark", header)
    node.faults["getblockhash"] = 500, {"result": None, "error": {"code": -1, "message": "Oops"}}
    node.grow(2)
    assert "getblockhash: the node answered 500: Oops" in until(
        lambda: server.upstream()["warning"]
    )
    assert server.list_all("blocks") == [block]
    node.faults.clear()
    assert until(lambda: statement(server)) == [("default", node.reward)]
    until(lambda: server.upstream()["warning"] is None)
    server.audit()


def test_a_cookie_is_a_user_and_a_password(farm, make_node, tmp_path):
    node = make_node(password="s3cret")
    (tmp_path / ".cookie").write_text("__cookie__:s3cret")
    start(farm, node, password_file=tmp_path / ".cookie").reaches("ready")


def error(code, message):
    return 500, {"result": None, "error": {"code": code, "message": message}}


@pytest.mark.parametrize(
    ("answer", "state", "cause"),
    [
        (error(-9, "Quark is not connected!"), "no_peers", "Quark is not connected!"),
        (error(-10, "Downloading blocks"), "syncing", "Downloading blocks"),
        (error(-8, "must be called with the segwit rule set"), "refused", "segwit rule"),
        ((200, b'{"result": {"vers'), "unreachable", "getblocktemplate: the answer has no result"),
        ((200, {"result": None, "error": None}), "unreachable", "version is missing"),
    ],
)
def test_a_nodes_error_becomes_a_state(farm, make_node, answer, state, cause):
    node = make_node()
    node.faults["getblocktemplate"] = answer
    server = start(farm, node)
    assert cause in server.reaches(state)["cause"]
    node.faults.clear()
    lease_of(server, node)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"target": "00" * 32}, "the target is zero"),
        ({"bits": "1d"}, "bits must be"),
        ({"transactions": [{"data": "abc", "txid": "00" * 32}]}, "data must be hex"),
        ({"transactions": [7]}, "hash is missing"),
        ({"default_witness_commitment": "6a" * 73}, "too long"),
        ({"payee": address_of(30, 1), "payee_amount": 1}, "payee is not one of Quark's own"),
        ({"payee": MASTERNODE, "payee_amount": 10**6}, "payee_amount must be"),
        ({"masternode": [{"amount": 1}]}, "masternode asks for more in a block"),
    ],
)
def test_a_template_that_cannot_be_built_is_not_mined(farm, make_node, fields, cause):
    node = make_node()
    node.extra = fields
    assert cause in start(farm, node).reaches("unreachable")["cause"]


@pytest.mark.parametrize("words", ["bad-txns-duplicate", "duplicate-invalid", "high-hash"])
def test_a_refused_block_is_orphaned_with_an_alert_in_the_nodes_words(farm, make_node, words):
    node = make_node()
    node.faults["submitblock"] = 200, {"result": words, "error": None}
    server = start(farm, node)
    claim_block(server, lease_of(server, node), node.target)
    assert words in server.block_reaches("orphaned")["reason"]
    assert f"main block 1 at height 21 was refused: submitblock: {words}" in refusals(server)


@pytest.mark.parametrize("words", ["duplicate", "inconclusive", "duplicate-inconclusive"])
def test_a_block_that_the_node_has_not_judged_is_left_to_the_chain(farm, make_node, words):
    node = make_node()
    submit = node.submitblock
    node.submitblock = lambda text: submit(text) or words
    server = start(farm, node)
    claim_block(server, lease_of(server, node), node.target)
    server.block_reaches("confirmed")
    assert "refused" not in server.log() and "orphaned" not in server.log()


def test_a_block_that_cannot_be_delivered_is_told_of_and_still_sent(clock, farm, make_node):
    node = make_node()
    node.faults["submitblock"] = 503, b"Work queue depth exceeded"
    server = start(farm, node)
    claim_block(server, lease_of(server, node), node.target)
    [message] = refusals(server, lambda told: clock.advance_until(told, step=0.25))
    assert "has not reached its node" in message and "Work queue depth exceeded" in message
    node.faults.clear()
    assert server.block_reaches("confirmed")["reason"] is None


def test_another_network_is_refused_and_its_shares_never_count(farm, make_node):
    node, test_node = make_node(), make_node()
    test_node.chain, test_node.ids[0] = "test", "7e" * 32
    server = start(farm, node)
    claim_share(server, lease_of(server, node), node.target)
    server.stop()
    server = start(farm, test_node)
    cause = server.reaches("refused")["cause"]
    assert all(word in cause for word in ("main", GENESIS[:12], "test", "7e" * 6))
    assert "lease" not in server.work(algos=["quark"])[1]
    server.stop()
    server = start(farm, node)
    claim_block(server, lease_of(server, node), node.target)
    node.grow(3)
    server.block_reaches("final")
    assert [part["work"] for part in server.list_all("payouts")] == ["2"]


def test_an_address_of_another_network_is_not_mined_to(farm, make_node):
    server = start(farm, make_node(), payout_address="1Other")
    assert "payout-address is no address on its network" in server.reaches("refused")["cause"]
    server.stop()
    node = make_node()
    node.valid.add(address := address_of(30, 1))
    assert (
        "cannot tell how it is paid"
        in start(farm, node, payout_address=address).reaches("refused")["cause"]
    )


def test_a_masternode_is_paid_its_part_and_no_thread_is_held(farm, make_node):
    node = make_node()
    node.extra = {"payee": MASTERNODE, "payee_amount": 30000}
    node.due = {SCRIPT_ADDRESS: node.reward - 30000, MASTERNODE: 30000}
    server = start(farm, node, payout_address=SCRIPT_ADDRESS)
    claim_block(server, lease_of(server, node), node.target)
    assert server.block_reaches("confirmed")["reward"] == str(node.reward - 30000)
    assert node.kept_alive == 0


def test_a_spare_is_sent_the_block_of_a_node_that_has_died(farm, make_node):
    node, spare = make_node(), make_node()
    spare.ids = dict(node.ids)
    sections = [
        node_section("bitcoin", one, name, payout_address=ADDRESS)
        for name, one in [("main", node), ("spare", spare)]
    ]
    server = farm.pool("".join(sections), "--share-difficulty", 1, "--grace-seconds", 600)
    lease = lease_of(server, node)
    server.reaches("ready", "spare")
    node.listener.stop()
    server.reaches("unreachable")
    claim_block(server, lease, node.target)
    assert server.block_reaches("confirmed")["hash"] == spare.ids[21]


def test_a_solution_of_an_earlier_run_is_not_dropped_in_silence(farm, make_node):
    node = make_node()
    server = start(farm, node)
    lease = lease_of(server, node)
    server.stop()
    server = start(farm, node)
    server.reaches("ready")
    server.claim(lease, solutions(lease, node.target)[:1])
    server.logged("a solution on its tip cannot be sent")
