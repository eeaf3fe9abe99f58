"""The real worker, with real servers that have no work, pause it, revoke its token or are slow.

The time-outs themselves are tested in tests/unit/pool_client_test.c.
"""

import os
import re
import signal

import pytest
from fakes.relay import Relay
from harness import Farm, until

EASY = ["--share-difficulty", 500, "--devnet-difficulty", 10**18]
NO_WORK = ["--upstream", "none"]
GENTLY = ["--algo", "qpow", "--kernel", "portable", "--pause-ms", 20]


@pytest.fixture
def backup(farm):
    """The farm of a second pool."""
    (farm.folder / "backup").mkdir()
    with Farm(farm.folder / "backup", farm.server_class) as backup:
        yield backup


def start(farm, *servers, token=None, failover=1):
    """Starts a worker with the files 0.token, 1.token and so on. `token` is for the first."""
    files = [farm.folder / f"{number}.token" for number in range(len(servers))]
    for file, server in zip(files, servers, strict=True):
        file.write_text(token if token and server is servers[0] else server.worker_token)
    urls = ",".join(server.url for server in servers)
    flags = [*GENTLY, "--report-seconds", 1, "--failover-seconds", failover]
    return farm.worker(urls, *flags, token_file=",".join(map(str, files)))


def accepted(server):
    return server.get("/v1/pool")["shares"]["accepted"]


def gains_shares(server):
    before = accepted(server)
    until(lambda: accepted(server) > before + 3)


def claims_logged(worker):
    """How many were accepted, and how many answered."""
    return tuple(map(int, re.search(r"stopped: (\d+) of (\d+) claims", worker.log()).groups()))


def test_it_leaves_a_server_that_has_no_work_and_returns_for_a_job(farm, backup):
    first, second = farm.server(*NO_WORK), backup.server(*EASY)
    worker = start(farm, first, second, failover=3)
    gains_shares(second)
    worker.logged(f"as {first.url} has no work")
    job = first.post_job(100, count=1000, stop="all")
    assert first.job(job, wait=60)["state"] == "done"
    worker.logged(f"returning to {first.url}")


def test_the_operator_pauses_and_resumes_it(farm):
    server = farm.server(*EASY)
    worker = start(farm, server)
    gains_shares(server)
    server.adit("workers", "pause", "rig")
    worker.logged("has paused this worker")
    server.adit("workers", "resume", "rig")
    worker.logged("has resumed this worker")
    gains_shares(server)


def test_a_new_token_in_place_of_a_revoked_one_loses_no_claim(farm):
    server = farm.server(*EASY)
    worker = start(farm, server, token=server.token("alice"))
    gains_shares(server)
    server.adit("token", "revoke", 1)
    worker.logged("answered 40[13]")
    (farm.folder / "0.token").write_text(server.token("alice"))
    gains_shares(server)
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


def test_a_call_may_take_longer_than_the_failover(farm, stack):
    slow = stack.enter_context(Relay(farm.server(*EASY), delay=1.3))
    worker = start(farm, slow)
    until(lambda: len(slow.asked["claims"]) > 1)  # The second follows the answer to the first.
    worker.stop()
    assert claims_logged(worker)[0] > 0 and "timed out" not in worker.log()


def test_its_leases_expire_well_within_a_short_retention(farm):
    """The worker replaces a lease when it expires, so its shares are never too old to store."""
    server = farm.server(*EASY, "--keep-days", 0.0001)
    assert 0 < server.lease()["expires_in_seconds"] < 0.0001 * 86400 / 2
