"""One block has one payable statement, whatever happens to the data folder."""

import functools
import shutil
import subprocess
import sys
import time
from pathlib import Path

import headers
import pytest
from accounts import EASY, Account, balances, find_block, open_alerts, snapshot, win
from harness import ROOT, STEADY, can_isolate, node_section, run, until
from standin import bitcoin
from standin.qpow import address
from standin.stratum import Miner

REWARD = 32 * 10**10


@pytest.fixture
def start(farm, node):
    def start(*flags, data="data"):
        return farm.pool(node_section(node), "--share-difficulty", 1, *flags, data=data)

    return start


def join(server, node, name, shares=1):
    """An account that has an address, and has mined."""
    account = Account(server, name)
    server.adit("accounts", "set", name, "--address", address(name.encode().ljust(32)))
    server.lease_of(node)
    account.mine(shares)
    return account


def pay_all(server, name):
    file = server.data.parent / name
    server.adit("payouts", "due", "--batch", file)
    server.adit("payouts", "paid", "--batch", file, "--reference", name)
    return file


def assert_pays_nothing(server, kind, cause):
    assert cause in until(lambda: open_alerts(server).get(kind))
    file = server.data.parent / "refused.json"
    for flags in [], ["--json"], ["--csv"], ["--batch", file]:
        result = server.adit("payouts", "due", *flags, status=1)
        assert cause in result.stderr and result.stdout == ""
    server.expect(409, "GET", "/v1/payouts?state=due")
    assert not file.exists() and cause in server.adit("status").stdout


def test_a_copy_that_is_put_back_holds_the_block_that_it_missed(start, node, farm):
    server = start("--scheme", "solo")
    join(server, node, "alice")
    bob = join(server, node, "bob")
    shutil.copytree(server.data, copy := farm.folder / "copy")
    node.chain.clock = lambda: time.time() - 1000
    block = win(node, bob)
    pay_all(server, "first")
    server.stop()
    shutil.copytree(copy, server.data, dirs_exist_ok=True)

    server = start("--scheme", "solo")
    held = server.block_reaches("final")
    assert (
        held["held"] and held["chain_hash"] == block["chain_hash"] and held["time"] < block["time"]
    )
    assert "adit blocks release 1" in until(lambda: open_alerts(server).get("block_held"))
    assert_pays_nothing(server, "books_in_doubt", "the data folder is a copy")
    server.adit("ledger", "confirm")
    assert balances(server) == {} and server.list_all("payouts") == []


def test_the_books_are_made_true_after_a_restore(start, node, farm):
    server = start()
    alice, bob = join(server, node, "alice", 3), join(server, node, "bob")
    server.adit("backup", backup := farm.folder / "backup.db")
    win(node, bob, 4)
    file = pay_all(server, "first")
    win(node, bob)
    server.adit("payouts", "paid", "bob", "--amount=0.1QTC", "--reference=second")
    server.kill()
    shutil.rmtree(server.data)
    run("adit-server", "restore", backup, "--data", server.data)

    alice.server = server = start()
    server.block_reaches("final", 1)
    assert not win(node, alice)["held"]
    server.kill()
    server = start()
    assert_pays_nothing(server, "books_in_doubt", "restored from a backup")
    server.adit("blocks", "correct", 1, "--reward", REWARD)
    server.adit("blocks", "release", 1)
    server.adit("blocks", "release", 2, "--account", "bob")
    assert "not held" in server.adit("blocks", "release", 2, status=1).stderr
    for _ in range(2):
        server.adit("payouts", "paid", "--batch", file, "--reference=first")
        server.adit("payouts", "paid", "bob", "--amount=0.1QTC", "--reference=second")
    server.adit("ledger", "confirm")
    assert sum(balances(server, "paid").values()) == REWARD + 10**11
    assert sum(balances(server).values()) == 2 * REWARD - 10**11
    until(lambda: not open_alerts(server))
    server.audit()


def test_a_payment_that_was_lost_with_the_log_puts_the_books_in_doubt(farm):
    server = farm.server(*EASY)
    Account(server, "alice").mine(1, block=True)
    server.stop()
    server = farm.server(*EASY)
    server.adit("payouts", "paid", "alice", "--amount=1DEV", "--reference=x")
    server.kill()
    (server.data / "adit.db-wal").unlink()
    for _ in range(2):
        server = farm.server(*EASY)
        assert_pays_nothing(server, "books_in_doubt", "adit.db-wal")
        server.kill()


def test_a_confirmation_that_was_lost_stops_no_mining(farm):
    farm.server(*STEADY).stop()
    shutil.copytree(farm.folder / "data", farm.folder / "copy")
    server = farm.server(*STEADY, data="copy")
    roll_back = snapshot(server)
    server.adit("ledger", "confirm")
    stamp = server.lease()["stamp"]
    server.kill()
    roll_back()
    server = farm.server(*STEADY, data="copy")
    server.lease(stamps=[stamp])
    assert_pays_nothing(server, "books_in_doubt", "in doubt")


@pytest.mark.parametrize("chain", ["quantus", "quark"])
def test_a_backup_from_before_the_chain_was_mined_misses_no_block(farm, node, stack, chain):
    server = farm.server(*STEADY)
    server.adit("backup", backup := farm.folder / "backup.db")
    server.stop()
    if chain == "quark":
        node = stack.enter_context(bitcoin.Node(functools.partial(headers.hash_of, "quark")))
        settings = headers.node_section("bitcoin", node, payout_address=bitcoin.ADDRESS)
        server = farm.pool(settings, "--share-difficulty", 1)
        headers.claim_block(server, headers.lease_on(server), node.target)
    else:
        find_block(server := farm.pool(settings := node_section(node)), node)
    server.block_reaches("confirmed")
    server.kill()
    shutil.rmtree(server.data)
    run("adit-server", "restore", backup, "--data", server.data)
    server.sql("UPDATE jobs SET created = created - 3600000000")
    node.grow(250)
    assert farm.pool(settings).block_reaches("final")["held"]


def test_a_crash_a_restart_or_a_new_name_for_the_folder_raises_no_doubt(farm):
    for end in "kill", "stop", "kill":
        server = farm.server(*EASY)
        Account(server, "alice").mine(1, block=True)
        stamp = server.lease()["stamp"]
        getattr(server, end)()
    server.data.rename(farm.folder / "moved")
    server = farm.server(*EASY, data="moved")
    server.lease(stamps=[stamp])
    assert balances(server) == {"alice": 3 * 10**12}


@pytest.mark.parametrize("witness", ["worker", "lease", "batch file"])
def test_a_rolled_back_disk_is_noticed_by_a_later_stamp(farm, witness):
    server = farm.server(*EASY)
    Account(server, "alice").mine(1, block=True)
    roll_back = snapshot(server)
    server.adit("payouts", "due", "--chain=devnet", "--batch", file := farm.folder / "batch")
    record = ["payouts", "paid", "--batch", file, "--reference=x"]
    server.adit(*record)
    lease = server.lease()
    server.kill()
    roll_back()

    server = farm.server(*EASY)
    for _ in range(9):  # The server's sequence number passes the stamp's.
        server.adit("accounts", "adjust", "default", "--amount=1DEV", "--reason=r")
    if witness == "worker":
        server.lease(stamps=[lease["stamp"]])
    elif witness == "lease":
        server.claim(lease, [])
    else:
        server.adit(*record)
    assert_pays_nothing(server, "books_in_doubt", "gone back in time")
    server.adit(*record)
    server.adit("ledger", "confirm")
    server.lease(stamps=[lease["stamp"]])
    assert balances(server)["alice"] == 0


def test_a_stamp_that_is_forged_or_another_pools_changes_nothing(farm):
    other, server = farm.server(*STEADY, data="other"), farm.server(*STEADY)
    other.adit("accounts", "adjust", "default", "--amount=1DEV", "--reason=r")
    own = server.lease()["stamp"]
    changed = [own[:n] + "AB"[own[n] == "A"] + own[n + 1 :] for n in range(len(own))]
    for stamp in other.lease()["stamp"], *changed:
        server.lease(stamps=[stamp])
    assert server.get("/v1/pool")["books_trouble"] is None


def test_a_block_from_after_a_snapshot_is_held_with_no_witness(start, node):
    server = start()
    alice = join(server, node, "alice")
    roll_back = snapshot(server)
    win(node, alice)
    server.kill()
    roll_back()
    server = start()
    assert server.block_reaches("final")["held"] and balances(server) == {}


def test_the_old_host_learns_from_a_worker_that_it_is_superseded(start, node, farm):
    old = start("--stratum", "127.0.0.1:0")
    alice = join(old, node, "alice")
    win(node, alice)
    old.adit("backup", backup := farm.folder / "backup.db")
    old_lease = old.lease_of(node)
    old.kill()
    run("adit-server", "restore", backup, "--data", farm.folder / "standby")
    alice.server = standby = start(data="standby")
    win(node, alice)
    standby.adit("ledger", "confirm")
    stamp = standby.lease("other")["stamp"]

    old = start("--stratum", "127.0.0.1:0")
    assert old.block_reaches("final", 1)["held"]
    assert_pays_nothing(old, "books_in_doubt", "a run of the pool that these books lack")
    old.adit("ledger", "confirm")  # An operator's mistake, which must not supersede the standby.
    standby.lease("other", stamps=[old.lease_of(node)["stamp"]])
    assert old.work(stamps=[stamp])[0] == 503
    for _ in range(2):
        assert_pays_nothing(old, "superseded", "superseded")
        assert "superseded" in old.work()[1]["error"]["message"]
        old.expect(503, "POST", "/v1/claims", {"lease": old_lease["lease"], "offsets": [1]})
        for command in ["blocks", "release", 2], ["ledger", "confirm"]:
            assert "superseded" in old.adit(*command, status=1).stderr
        with Miner(old.stratum_port()) as miner:
            assert "superseded" in miner.login("alice.rig", alice.token)["error"]["message"]
        old.stop()
        old = start("--stratum", "127.0.0.1:0")
    standby.lease("other", stamps=[old_lease["stamp"]])
    assert balances(standby) == {"alice": 2 * REWARD}

    old.adit("ledger", "confirm", "--take-over")
    assert standby.work(stamps=[old.lease_of(node)["stamp"]])[0] == 503
    assert_pays_nothing(old, "books_in_doubt", "taken over")
    assert "not superseded" in old.adit("ledger", "confirm", "--take-over", status=1).stderr
    old.adit("ledger", "confirm")
    assert balances(old) == {"alice": REWARD}


def test_backups_are_rotated_and_nothing_else_is_removed(steady, farm):
    server, folder = steady(), farm.folder / "backups"
    folder.mkdir()
    (folder / "mine.db").touch()
    made = []
    while len(made) < 4:
        server.adit("backup", folder, "--keep", 2)
        made += set(folder.iterdir()) - {*made, folder / "mine.db"}
    assert set(folder.iterdir()) == {*made[2:], folder / "mine.db"} and made == sorted(made)
    server.stop()
    server.adit("backup", folder, "--keep", 1, status=1)
    assert len(list(folder.iterdir())) == 3
    run("adit-server", "restore", made[-1], "--data", farm.folder / "restored")


def test_a_lost_database_is_not_replaced_and_a_new_pool_removes_none_of_its_backups(steady, farm):
    server, folder = steady(), farm.folder / "backups"
    server.adit("backup", folder, "--keep", 1)
    [precious] = folder.iterdir()
    server.stop()
    (server.data / "adit.db").unlink()
    refusal = run("adit-server", "--data", server.data, "--listen", "127.0.0.1:0", status=1)
    assert "Restore a backup" in refusal.stderr
    (server.data / "sequence").unlink()
    steady().adit("backup", folder, "--keep", 1)
    assert precious.exists() and len(list(folder.iterdir())) == 2


@pytest.mark.parametrize("hours", [25, 27])
def test_an_old_backup_is_an_alert_until_the_next(start, node, farm, hours):
    server = start()
    join(server, node, "alice")
    server.adit("backup", farm.folder / "backup.db")
    server.stop()
    server.sql(f"UPDATE pool SET backed_up = backed_up - {hours * 3600 * 10**6}")
    server = start("--alert-seconds", 0.2, "--alert-disk-gb", 10**6)
    until(lambda: "disk_low" in open_alerts(server))
    if hours > 26:
        assert "27 hours old" in until(lambda: open_alerts(server).get("backup_old"))
        server.adit("backup", farm.folder / "backup.db")
    until(lambda: "backup_old" not in open_alerts(server))
    assert ("hours old" in server.log()) == (hours > 26)


@pytest.mark.slow
def test_the_manuals_page_leads_from_a_dead_host_to_true_books():
    if not can_isolate():
        pytest.skip("this system allows no namespaces")
    subprocess.run(
        [sys.executable, Path(ROOT, "tests/support/standby.py")], check=True, timeout=600
    )
