"""Debian's litecoind and siad as upstreams."""

import concurrent.futures
from decimal import Decimal

import pytest
from accounts import balances
from harness import until
from headers import (
    ask_header,
    header_at,
    lease_on,
    node_section,
    nothing_stored,
    solutions,
    statement,
    whole_header,
)
from real_nodes import PASSWORD, Litecoind, Siad
from standin.bitcoin import Miner

REGTEST_TARGET = 0x7FFFFF << 232
SUBSIDY = 50 * 10**8


def start(farm, node, *flags, **settings):
    usual = {"user": "u", "password": PASSWORD, "payout_address": node.address}
    usual |= {"rules": "mweb, segwit", "refresh_seconds": 3}
    return farm.pool(node_section("bitcoin", node, **usual | settings), *flags)


@pytest.fixture
def node(farm):
    node = Litecoind(farm)
    node.add_peer()
    return node


def lease_of(server, node, **fields):
    return lease_on(server, bytes.fromhex(node.call("getbestblockhash"))[::-1], **fields)


def solve(lease, taken=True):
    """An offset that meets Quark's target. It meets Litecoin's too, unless `taken` is false."""
    offsets = solutions(lease, REGTEST_TARGET, 300)
    return next(n for n in offsets if Litecoind.would_take(header_at(lease, n)) == taken)


def test_litecoind_explains_why_it_is_not_mined(farm):
    node = Litecoind(farm)
    server = start(farm, node, password="wr0ng")
    assert "the node refused the password" in server.reaches("refused")["cause"]
    assert "wr0ng" not in server.log()
    server.stop()
    server = start(farm, node, payout_address="1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa")
    assert "no address on its network" in server.reaches("refused")["cause"]
    server.stop()
    server = start(farm, node, rules=None)
    assert "not connected" in server.reaches("no_peers")["cause"]
    node.add_peer()
    assert "mweb" in server.reaches("refused")["cause"]
    assert PASSWORD not in server.log()


def test_litecoind_takes_a_workers_blocks(farm, node):
    server = start(farm, node)
    worker = farm.worker(server.url)
    until(lambda: node.call("getblockcount") >= 20)
    worker.stop()
    others = node.generate(3)
    until(lambda: {one["state"] for one in server.list_all("blocks")} <= {"final", "orphaned"})
    final = [one for one in server.list_all("blocks") if one["state"] == "final"]
    chain = {n + 1: node.call("getblockhash", n + 1) for n in range(node.call("getblockcount"))}
    ours = {height: name for height, name in chain.items() if name not in others}
    assert {block["height"]: block["chain_hash"] for block in final} == ours
    assert all("high-hash" in line for line in server.log().splitlines() if "refused" in line)
    until(lambda: statement(server) == [("default", SUBSIDY)] * len(final))


def test_litecoind_takes_transactions_and_its_reorganisations_are_followed(farm, node):
    node.generate(104)
    ids = [node.spend(height, 10000) for height in (1, 2, 3)]
    server = start(farm, node, "--stratum", "127.0.0.1:0")
    lease = lease_of(server, node)
    server.claim(lease, [solve(lease, taken=False)])
    server.logged("a block was refused: submitblock: high-hash")
    server.claim(lease, [solve(lease)])
    block = server.block_reaches("confirmed", 1)
    assert set(node.call("getblock", block["chain_hash"])["tx"][1:]) == set(ids)
    assert (block["height"], block["reward"]) == (105, str(SUBSIDY + 30000))

    node.call("invalidateblock", block["chain_hash"])
    node.generate(3)
    server.block_reaches("orphaned", 1)

    spent = node.spend(4, 5000)
    with Miner(server.stratum_port()) as miner:
        job = miner.log_in("alice.rig", server.token("alice"))
        while not job["branches"]:
            job = miner.next_job()
        nonce = solve(whole_header("quark", miner.bitcoin_header(job, "00000001")))
        assert miner.submit(job, "00000001", nonce) is True
    block = server.block_reaches("confirmed", 2)
    assert node.call("getblock", block["chain_hash"])["tx"][1:] == [spent]
    node.generate(2)
    until(lambda: sum(amount for _, amount in statement(server)) == SUBSIDY + 5000)
    server.audit()


def test_litecoinds_chain_is_searched_after_a_crash(farm, node):
    node.generate(1)
    server = start(farm, node, "--share-difficulty", 1)
    token = server.token("alice")
    lease = lease_of(server, node, token=token)
    share = min(set(range(300)) - set(solutions(lease, REGTEST_TARGET, 300)))
    server.claim(lease, [share], token)
    with concurrent.futures.ThreadPoolExecutor() as threads, nothing_stored(server):
        claim = threads.submit(server.claim, lease, [solve(lease)], token)
        until(lambda: node.call("getblockcount") == 2)
        server.kill()
        claim.result()
    node.generate(5)  # To the same address, and not the pool's.
    server = start(farm, node)
    assert server.block_reaches("final")["chain_hash"] == node.call("getblockhash", 2)
    until(lambda: server.sql("SELECT searched FROM chains") == [(4,)])
    server.adit("blocks", "release", 1)
    assert statement(server) == [("alice", SUBSIDY)]
    assert len(server.list_all("blocks")) == 1


def test_litecoinds_wallet_pays_a_batch_file_to_the_unit(farm):
    node = Litecoind(farm, wallet=True)
    node.add_peer()
    node.call("createwallet", "pool")
    own, first, second = (node.call("getnewaddress", "", "legacy") for _ in range(3))
    node.generate(1)
    server = start(farm, node, "--share-difficulty", 1, "--fee-percent", 1.2345, payout_address=own)
    payees = {"alice": first, "bob": second, "carol": second}  # sendmany takes an address once.
    for count, (name, payee) in enumerate(payees.items(), 2):
        token = server.token(name, address=payee)
        lease = lease_of(server, node, worker=name, token=token)
        shares = sorted(set(range(300)) - set(solutions(lease, REGTEST_TARGET, 300)))
        server.claim(lease, [*shares[: count % 2], solve(lease)], token)
        until(lambda count=count: node.call("getblockcount") == count)
    node.generate(101)
    server.block_reaches("final", 2)
    due = balances(server)

    server.adit("payouts", "due", "--batch", file := farm.folder / "pay.json")
    transaction = node.cli("sendmany", "", file.read_text())
    server.adit("payouts", "paid", "--batch", file, "--reference", transaction)
    node.generate(1)
    received = [Decimal(node.cli("getreceivedbyaddress", one)) * 10**8 for one in (first, second)]
    assert received == [due["alice"], due["bob"] + due["carol"]] and min(due.values()) > 0
    assert balances(server, "paid") == due and set(balances(server).values()) == {0}
    server.audit()


def test_siad_serves_leases_and_miners(farm):
    node = Siad(farm)
    server = farm.pool(node_section("siad", node))
    server.reaches("no_peers")
    server.stop()
    flags = ["--miner-header", "127.0.0.1:0", "--share-difficulty", 10**5]
    server = farm.pool(node_section("siad", node, force_authoring=True), *flags)
    assert "wallet must be unlocked" in server.reaches("refused")["cause"]
    node.open_wallet()
    ready, tip = server.reaches("ready"), node.consensus()
    assert (ready["height"], ready["difficulty"]) == (1, tip["difficulty"])

    headers = {ask_header(server, f"address={server.worker_token}")[1][1] for _ in range(30)}
    assert len(headers) == 30 and {one[:32].hex() for one in headers} == {tip["currentblock"]}
    farm.worker(server.url)
    shares = until(lambda: server.list_all("shares"))
    assert all(int(share["nonce"], 16) % 1009 == 0 for share in shares)
    node.process.kill()
    assert "cannot reach" in server.reaches("unreachable")["cause"]
