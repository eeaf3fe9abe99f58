"""A damaged page stops only the work that needs that page."""

import os
import re
import resource
import shutil

import pytest
from accounts import EASY, Account
from fakes.webhook import Webhook
from harness import STEADY, blocks_in, node_section, until

DAY = 86400
FLAGS = ["--keep-days", 1, "--scheme", "solo", "--alert-seconds", 0.2, "--alert-disk-gb", 0]
PAGE = 4096
RUBBISH = b"\xff" * PAGE


def overwrite(server, page, content=RUBBISH):
    """Returns what the page held."""
    with (server.data / "adit.db").open("r+b") as file:
        before = os.pread(file.fileno(), PAGE, PAGE * (page - 1))
        os.pwrite(file.fileno(), content, PAGE * (page - 1))
    return before


def leaves(server, name):
    """The leaf pages of a table or an index, in the order of their keys."""
    query = f"SELECT pageno FROM dbstat WHERE name = '{name}' AND pagetype = 'leaf' ORDER BY path"
    return [page for (page,) in server.sql(query)]


def failing(server):
    alerts = server.list_all("alerts", "state=open&kind=task_failing")
    return {alert["subject"]: alert["message"] for alert in alerts}


def is_ready(server):
    return server.request("GET", "/readyz", token="")[0] == 200


def test_with_a_damaged_page_among_expired_shares_mining_goes_on(clock, farm, steady):
    server = steady(*FLAGS)
    for _ in range(3):
        server.claim(server.lease(), range(1000))
    server.report("rig/gpu0", 1)
    server.stop()
    page = leaves(server, "shares")[2]
    sound = overwrite(server, page)
    clock.advance(2 * DAY)

    for run in range(2):
        server = steady(*FLAGS)
        server.logged("pruning shares failed")
        [(task, message)] = until(lambda server=server: failing(server)).items()
        assert task == "pruning shares"
        assert "it is damaged" in message and "`adit-server salvage`" in message
        assert server.claim(server.lease(), [0]) == ["accepted"] and is_ready(server)
        server.report("rig/gpu0", 2 + run)
        assert server.get("/v1/pool")["hashrate"] > 0
        refusal = server.adit("backup", farm.folder / "copy", status=1).stderr
        assert re.search(f"it is damaged .*[Pp]age {page}: .*`adit-server salvage`", refusal)
        server.stop()

    overwrite(server, page, sound)
    server = steady(*FLAGS)
    server.logged("Over after .*: pruning shares was failing")
    until(lambda: len(server.list_all("shares")) == 2)
    until(lambda: not failing(server))
    assert len(server.list_all("alerts", "kind=task_failing")) == 1
    until(lambda: server.sql("SELECT count(*) FROM samples") == [(2,)])
    server.audit()


def test_with_a_damaged_page_among_expired_jobs_mining_goes_on(clock, farm, make_node):
    node = make_node(difficulty=10**15)
    flags = [node_section(node), "--share-difficulty", 1, *FLAGS]
    server = farm.pool(*flags)
    while len(leaves(server, "jobs")) < 2:
        node.grow()
        server.lease_of(node)
    node.finalize()
    until(lambda: server.sql("SELECT searched > 0 FROM chains") == [(1,)])
    server.stop()
    overwrite(server, leaves(server, "jobs")[0])
    clock.advance(2 * DAY)

    server = farm.pool(*flags)
    assert list(until(lambda: failing(server))) == ["pruning shares"]
    assert server.claim(server.lease_of(node), [0]) == ["accepted"]


def test_a_late_claim_for_a_damaged_page_of_old_shares_stops_no_other(clock, farm, steady):
    server = steady("--lease-nonces", 3000)
    job = server.post_job(10**30)
    late = server.lease()
    for first in range(0, 3000, 1000):
        server.claim(late, range(first, first + 1000))
    server.expect(200, "DELETE", f"/v1/jobs/{job}")
    server.claim(server.lease(), range(1000))
    server.stop()
    overwrite(server, leaves(server, "shares")[2])
    clock.advance(DAY)

    server = steady()
    assert server.claim(late, [1]) == ["stale"]
    assert server.claim(server.lease(), [0]) == ["accepted"]


def test_with_a_damaged_index_of_shares_blocks_are_stored_and_paid(farm):
    server = farm.server(*STEADY, *FLAGS)
    server.stop()
    overwrite(server, leaves(server, "segment_workers")[0])

    server = farm.server(*STEADY, *FLAGS)
    for _ in range(9):
        server.claim(server.lease(), range(1000))
    until(lambda: failing(server))
    server.stop()
    server = farm.server(*EASY, *FLAGS)
    Account(server, "alice").mine(1, block=True)
    assert [part["account"] for part in until(lambda: server.list_all("payouts"))] == ["alice"]
    assert list(until(lambda: failing(server))) == ["indexing shares"]


def test_with_damaged_roll_ups_blocks_are_paid_and_workers_are_watched(clock, farm):
    server = farm.server(*EASY, *FLAGS)
    Account(server, "alice").mine(20)
    server.stop()
    overwrite(server, leaves(server, "rollups")[0])

    server = farm.server(*EASY, *FLAGS)
    Account(server, "bob").mine(30, block=True)
    until(lambda: "rolling up rates" in failing(server))
    assert server.list_all("blocks")[0]["effort"] == pytest.approx(1)
    assert [part["account"] for part in until(lambda: server.list_all("payouts"))] == ["bob"]
    until(lambda: server.list_all("alerts", "kind=block_found"))
    lease = server.lease()
    offset = min(set(range(100)) - set(blocks_in(lease, 50)))
    assert server.claim(lease, [offset]) == ["accepted"]
    until(lambda: server.sql("SELECT weighed_share, rolled_share FROM pool") == [(51, 20)])
    server.stop()
    clock.advance(60)
    server = farm.server(*EASY, *FLAGS)
    until(lambda: server.list_all("alerts", "kind=worker_silent"))


def test_alerts_that_cannot_be_stored_are_still_sent_and_only_once(farm, stack):
    hook = stack.enter_context(Webhook())
    server = farm.server(*EASY, *FLAGS)
    server.stop()
    overwrite(server, leaves(server, "alerts_by_kind")[0])

    server = farm.server(*EASY, *FLAGS, "--upstream", "devnet", "--webhook", hook.url)
    Account(server, "alice").mine(1, block=True)
    hook.hears("task_failing", "storing alerts", "open")
    server.report("rig/gpu0", 1, celsius=90)
    hook.hears("worker_hot", "rig/gpu0", "open")
    assert [kind for kind, _, _ in hook.told()].count("block_found") == 1
    assert is_ready(server)


def test_a_check_that_fails_is_an_alert_and_stops_no_other(steady):
    server = steady(*FLAGS)
    server.sql("ALTER TABLE blocks RENAME COLUMN alerted TO renamed")
    server.report("rig/gpu0", 1, celsius=90)
    until(lambda: server.list_all("alerts", "kind=worker_hot"))
    assert "no such column" in until(lambda: failing(server))["announcing blocks"]
    server.sql("ALTER TABLE blocks RENAME COLUMN renamed TO alerted")
    until(lambda: not failing(server))


def test_readiness_follows_claims_and_liveness_does_not(steady):
    server = steady()
    body = {"lease": server.lease()["lease"], "offsets": ["1"]}
    assert is_ready(server)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    server.expect(503, "POST", "/v1/claims", body)
    assert "refusing claims" in server.expect(503, "GET", "/readyz", token="")["error"]["message"]
    server.expect(200, "GET", "/healthz", token="")
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    until(lambda: is_ready(server))
    server.expect(200, "POST", "/v1/claims", body)


def outcome_of_damage(farm, data):
    """Whether the server mines, refuses claims or does not start. The last two must say why."""
    try:
        server = farm.server(*STEADY, *FLAGS, data=data)
    except AssertionError as failure:
        assert "`adit-server salvage`" in str(failure)
        return "does not start"
    status, reply = server.work()
    if status == 200:
        server.request("GET", "/v1/pool")
        body = {"lease": reply["lease"], "offsets": [str(offset) for offset in range(10)]}
        status, reply = server.request("POST", "/v1/claims", body)
        if status == 200 and not is_ready(server):  # A later write has met the damage.
            status, reply = server.request("POST", "/v1/claims", body)
            assert status == 503
    assert status == 200 or not is_ready(server)
    assert status == 200 or "`adit-server salvage`" in reply["error"]["message"]
    server.kill()
    return "mines" if status == 200 else "refuses claims"


@pytest.mark.slow
def test_the_oldest_page_of_each_table_and_index_in_turn(clock, farm, steady):
    sound = steady(*FLAGS)
    for n in range(200):
        sound.report("rig/gpu0", n + 1)
    for _ in range(3):
        sound.claim(sound.lease(), range(1000))
    sound.stop()
    clock.advance(2 * DAY)
    outcomes = {}
    for (name,) in sound.sql(
        "SELECT name FROM sqlite_schema WHERE rootpage AND name NOT LIKE '%ecm%'"
    ):
        page = leaves(sound, name)[0]
        before = overwrite(sound, page)
        shutil.copytree(sound.data, farm.folder / f"{name}.data")
        overwrite(sound, page, before)
        outcomes[name] = outcome_of_damage(farm, f"{name}.data")
    for name in "shares", "samples", "rollups", "spans", "branches", "alerts_by_kind":
        assert outcomes[name] == "mines", name
    for name in "accounts", "tokens", "blocks", "payouts", "entries", "payments":
        assert outcomes[name] == "does not start", name
