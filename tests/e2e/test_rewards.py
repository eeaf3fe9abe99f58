"""A Quantus block's reward is what its events say, or it is unknown."""

import pytest
from accounts import Account, balances, find_block, open_alerts, open_old, win
from harness import node_section, run, until
from standin.chain import SEAL, SUBSIDY, Terms
from standin.runtime import CENT, EVENTS, Runtime


@pytest.fixture
def alice(farm, node):
    flags = ["--share-difficulty", 1, "--alert-seconds", 0.5, "--alert-disk-gb", 0]
    return Account(farm.pool(node_section(node), *flags), "alice")


def test_a_reward_has_the_blocks_fees_and_whole_cents_of_its_volume_fees(alice, node):
    node.chain.terms = Terms(fees=12_345_678_901, volume_fees=(5 * CENT + 1, CENT - 1, 2 * CENT))
    block = win(node, alice)
    reward = SUBSIDY + 12_345_678_901 + 7 * CENT
    assert (block["reward"], block["reward_source"]) == (str(reward), "chain")
    assert balances(alice.server) == {"alice": reward}


def test_rewards_are_read_before_at_and_after_an_upgrade_of_the_runtime(alice, node):
    for version, fees in (1, 1), (2, 20), (2, 300), (3, 4000), (3, 50000):
        node.chain.terms = Terms(fees, runtime=Runtime(version))
        assert win(node, alice)["reward"] == str(SUBSIDY + fees)


def test_a_runtime_whose_event_has_other_fields_gives_no_reward(alice, node):
    renamed = EVENTS["MiningRewards"] | {"MinerRewarded": {"miner": "account", "prize": "u128"}}
    node.chain.terms = Terms(runtime=Runtime(2, EVENTS | {"MiningRewards": renamed}))
    assert win(node, alice)["reward"] == str(node.imported[0].reward)
    assert win(node, alice)["reward"] is None
    assert "lacks" in until(lambda: open_alerts(alice.server).get("reward_unknown"))
    assert [part["block"] for part in alice.server.list_all("payouts")] == ["1"]


@pytest.mark.parametrize("source", ["chain", "operator"])
def test_a_reward_that_cannot_be_read_has_an_alert_and_no_statement(alice, node, source):
    server, node.pruned = alice.server, True
    assert win(node, alice)["reward"] is None
    assert "State already discarded" in until(lambda: open_alerts(server).get("reward_unknown"))
    assert server.list_all("payouts") == server.list_all("entries") == []
    if source == "operator":
        server.adit("blocks", "correct", 1, "--reward", "0.77QTC")
    node.pruned = False
    server.logged("(?s)is final.*is final")
    reward = 77 * CENT if source == "operator" else node.imported[0].reward
    [part] = server.list_all("payouts")
    assert (part["amount"], part["reward_source"]) == (str(reward), source)
    until(lambda: not open_alerts(server))


def test_the_operators_reward_outlasts_finality(farm, node):
    server = farm.pool(node_section(node))
    find_block(server, node)
    server.block_reaches("confirmed")
    server.expect(200, "PATCH", "/v1/blocks/1", {"reward": 5})
    node.finalize()
    assert server.block_reaches("final")["reward"] == server.list_all("payouts")[0]["amount"] == "5"


def test_a_block_is_named_by_one_id_everywhere(alice, node):
    server = alice.server
    win(node, alice)
    server.logged("main block 1 at height 1001 is final")
    titles, row = (line.split() for line in server.adit("blocks").stdout.splitlines())
    assert row[titles.index("BLOCK")] == "1"
    refusal = server.adit("blocks", "correct", 1001, "--reward", 1, status=1).stderr
    assert "1001 is a height" in refusal and "is block 1" in refusal


def test_the_formulas_setting_is_gone(node, tmp_path):
    (config := tmp_path / "adit.ini").write_text(node_section(node, emission_divisor=50_000_000))
    assert "emission" in run("adit-server", "--config", config, status=2).stderr


def test_rewards_that_format_5_computed_are_read_again(farm, node):
    """Blocks 1 and 2 were computed as 0.29, and Alice's part of the first was paid. The operator
    set block 3 to 0.3. Alice did three quarters of the work, and the fee is 1%."""
    server, before = open_old(farm, 5, "--keep-days", "forever", name="_quantus")
    for name, rows in before["lists"].items():
        for old, new in zip(rows, server.list_all(name), strict=True):
            assert old.items() <= new.items()
    server.stop()

    for header in before["headers"]:
        author, seal = header["digest"]["logs"]
        nonce = bytes.fromhex(seal.removeprefix(SEAL))
        node.chain.seal(header | {"digest": {"logs": [author]}}, nonce)
    node.grow(110)
    server = farm.pool(node_section(node), "--keep-days", "forever")
    sources = ["operator", "chain", "chain"]
    until(lambda: [block["reward_source"] for block in server.list_all("blocks")] == sources)
    entries = server.list_all("entries", "account=alice")
    corrections = {
        one["block"]: int(one["amount"]) for one in entries if one["kind"] == "correction"
    }
    missed = 3 * CENT * 99 // 100
    assert corrections == {"1": missed * 3 // 4, "2": missed * 3 // 4}
    old = {row["account"]: int(row["due"]) for row in before["lists"]["balances"]}
    assert balances(server) == {
        "alice": old["alice"] + 2 * missed * 3 // 4, "bob": old["bob"] + 2 * missed // 4
    }  # fmt: skip
    assert before["lists"]["payments"][0].items() <= server.list_all("payments")[0].items()
    assert server.get("/v1/proofs/2")["proofs"] == before["proofs"] != []
    server.audit()
