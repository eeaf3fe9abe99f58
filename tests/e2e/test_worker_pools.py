"""The real worker, with real servers that have no work, pause it, revoke its token or are slow."""

import os
import re
import signal
import time

import pytest
from fakes.relay import Relay
from harness import Farm, until

pytestmark = pytest.mark.heavy

EASY = ["--share-difficulty", 500, "--devnet-difficulty", 10**18]
NO_WORK = ["--upstream", "none"]
GENTLY = ["--kernel", "portable", "--pause-ms", 10, "--report-seconds", 1, "--failover-seconds", 1]


@pytest.fixture
def backup(farm):
    """The farm of a second pool."""
    (farm.folder / "backup").mkdir()
    with Farm(farm.folder / "backup", farm.server_class) as backup:
        yield backup


def start(farm, *servers, token=None):
    """Starts a worker with the files 0.token, 1.token and so on. `token` is for the first."""
    files = [farm.folder / f"{number}.token" for number in range(len(servers))]
    for file, server in zip(files, servers, strict=True):
        file.write_text(token if token and server is servers[0] else server.worker_token)
    urls = ",".join(server.url for server in servers)
    return farm.worker(urls, *GENTLY, token_file=",".join(map(str, files)))


def accepted(server):
    return server.get("/v1/pool")["shares"]["accepted"]


def gains_shares(server):
    before = accepted(server)
    until(lambda: accepted(server) > before + 3)


def claims_logged(worker):
    """How many were accepted, and how many answered."""
    return tuple(map(int, re.search(r"stopped: (\d+) of (\d+) claims", worker.log()).groups()))


def test_a_server_with_no_work_neither_holds_it_nor_draws_it_back(farm, backup, stack):
    server, second = farm.server(*NO_WORK), backup.server(*EASY)
    first = stack.enter_context(Relay(server))
    worker = start(farm, first, second)
    gains_shares(second)
    asked = len(first.asked["work"])
    until(lambda: len(first.asked["work"]) > asked + 2)
    assert first.asked["work"][asked + 2][0] - first.asked["work"][asked + 1][0] > 0.9
    assert f"as {first.url} has no work" in worker.log() and "returning" not in worker.log()

    job = server.post_job(100, count=1000, stop="all")
    assert server.job(job, wait=60)["state"] == "done"
    gains_shares(second)


def test_with_no_work_anywhere_it_waits_on_the_first_that_is_up(farm, backup, stack):
    server = farm.server(*NO_WORK)
    server.stop()
    second = stack.enter_context(Relay(backup.server(*NO_WORK)))
    worker = start(farm, server, second)
    until(lambda: any(body["wait_seconds"] for _, body in second.asked["work"]))
    farm.server(*NO_WORK, port=server.port)
    worker.logged("returning to")
    moves, asked = worker.log().count("moving to"), len(second.asked["work"])
    until(lambda: len(second.asked["work"]) > asked + 2)
    assert worker.log().count("moving to") == moves


def test_a_paused_worker_stays_with_its_server_though_that_is_down(farm, backup):
    first, second = farm.server(*EASY), backup.server(*EASY)
    worker = start(farm, first, second)
    gains_shares(first)
    first.adit("workers", "pause", "rig")
    worker.logged("has paused this worker")
    paused = len(worker.log())
    time.sleep(2)
    first.stop()
    time.sleep(3)
    first = farm.server(*EASY, port=first.port)
    assert "moving to" not in worker.log()[paused:]
    first.adit("workers", "resume", "rig")
    gains_shares(first)


def test_a_revoked_token_rests_it_and_a_new_one_loses_no_claim(farm):
    server = farm.server(*EASY)
    worker = start(farm, server, token=server.token("alice"))
    gains_shares(server)
    server.adit("token", "revoke", 1)
    worker.logged("answered 40[13]")
    time.sleep(5)
    (farm.folder / "0.token").write_text(server.token("alice"))
    gains_shares(server)
    until(lambda: server.get("/v1/pool")["idle"]["server_away"] > 0)
    worker.stop()
    assert not re.search("starting it again|giving up|unanswered", worker.log())
    assert claims_logged(worker)[1] == accepted(server)
    expected = int(re.search(r"stopped: qpow .* (\d+) hashes", worker.log())[1]) / 500
    assert abs(accepted(server) - expected) < 6 * expected**0.5


def test_a_revoked_token_moves_it_on_even_after_a_restart(farm, backup):
    first, second = farm.server(*EASY), backup.server(*EASY)
    worker = start(farm, first, second, token=first.token("alice"))
    gains_shares(first)
    first.adit("token", "revoke", 1)
    gains_shares(second)
    os.kill(worker.children()[0], signal.SIGKILL)
    worker.logged("(?s)starting it again.*moving to")
    (farm.folder / "0.token").write_text(first.token("alice"))
    gains_shares(first)


def test_one_failed_restart_does_not_end_a_device_that_has_worked(farm):
    server = farm.server(*EASY)
    worker = start(farm, server)
    gains_shares(server)
    (farm.folder / "0.token").unlink()
    os.kill(worker.children()[0], signal.SIGKILL)
    worker.logged(r"\(it exited\); starting it again in 3 s")
    (farm.folder / "0.token").write_text(server.worker_token)
    gains_shares(server)


def test_servers_slower_than_the_failover_still_get_its_claims(farm, stack):
    server = farm.server(*EASY)
    relays = [stack.enter_context(Relay(server, delay=1.3)) for _ in range(2)]
    worker = start(farm, *relays)
    for _ in range(5):  # The first claims may be sent twice as it moves, and then are duplicates.
        gains_shares(server)
    worker.stop()
    assert claims_logged(worker)[0] > 0 and "timed out" not in worker.log()


def test_its_leases_stay_younger_than_a_short_retention(farm):
    server = farm.server(*EASY, "--keep-days", 0.0001)
    worker = start(farm, server)
    gains_shares(server)
    time.sleep(3 * 0.0001 * 86400)
    worker.stop()
    good, answered = claims_logged(worker)
    assert good >= 0.95 * answered > 0
