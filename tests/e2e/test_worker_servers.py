"""The real worker, with servers that fail, refuse it or pause it, and over TLS.

The time-outs themselves are tested in tests/unit/pool_client_test.c.
"""

import re

import pytest
from fakes.coordinator import MUTE, Coordinator, refusal
from harness import run, solve, until
from standin.certificate import make_certificate

FAILOVER = ["--failover-seconds", 3, "--pause-ms", 20]


@pytest.fixture
def coordinator(stack):
    return lambda **options: stack.enter_context(Coordinator(difficulty=500, **options))


@pytest.fixture
def start(coordinator, farm):
    """Starts a worker for these servers, with a token file for each."""

    def start(servers, *flags):
        files = [farm.folder / f"{number}.token" for number in range(len(servers))]
        for file, server in zip(files, servers, strict=True):
            file.write_text(server.worker_token)
        urls = ", ".join(server.url for server in servers)
        usual = ["--algo", "qpow", "--kernel", "portable", "--report-seconds", 1]
        return farm.worker(urls, *usual, *flags, token_file=",".join(map(str, files)))

    return start


def gains_shares(server):
    before = len(server.shares)
    until(lambda: len(server.shares) > before + 3)


def hashes_by_run(*servers):
    reports = [report for server in servers for report in server.reports]
    reports.sort(key=lambda report: report["elapsed_seconds"])
    return {report["run"]: int(report["hashes"]) for report in reports}


def hashes_logged(worker):
    return int(re.search(r"stopped: qpow .* (\d+) hashes", worker.log())[1])


def assert_no_share_is_missing(leases, shares):
    for name, lease in leases.items():
        if offsets := sorted(offset for of, offset in shares if of == name):
            assert offsets == solve(lease, offsets[-1] + 1)


def test_it_moves_to_another_pool_and_back_and_each_gets_what_is_its_own(coordinator, start):
    first, second, third = pools = [coordinator() for _ in range(3)]
    worker = start(pools, *FAILOVER)
    gains_shares(first)
    assert not second.asked["work"]
    first.fail(refusal(503))
    gains_shares(second)
    until(lambda: second.unknown)
    first.faults = {}
    worker.logged(f"(?s)moving to {second.url}, as {first.url} is down.*returning to {first.url}")
    gains_shares(first)
    reported = len(first.reports)
    until(lambda: len(first.reports) > reported)
    worker.stop()

    assert "unanswered" not in worker.log() and not third.shares
    assert [len(claims["offsets"]) for claims in second.unknown] == [1]
    assert sum(hashes_by_run(*pools).values()) == hashes_logged(worker)
    for pool in (first, second):
        assert_no_share_is_missing(pool.leases, pool.shares)
        expected = pool.hashes() / pool.difficulty
        assert abs(len(pool.shares) - expected) < 6 * expected**0.5


def test_a_pools_second_address_gets_what_its_first_was_owed(coordinator, start):
    first = coordinator()
    second = coordinator(leases=first.leases)
    worker = start([first, second], *FAILOVER)
    gains_shares(first)
    first.fail(refusal(502))
    until(lambda: len(hashes_by_run(second)) == 2)
    worker.stop()
    assert "unanswered" not in worker.log()
    assert_no_share_is_missing(first.leases, first.shares | second.shares)
    assert sum(hashes_by_run(first, second).values()) == hashes_logged(worker)


def test_it_passes_over_servers_that_are_not_there_with_one_token_for_all(farm, coordinator):
    with Coordinator() as gone:
        pass
    refusing, last = coordinator(), coordinator()
    (farm.folder / "token").write_text(last.worker_token)
    urls = f"{gone.url},{refusing.url},{last.url}"
    worker = farm.worker(urls, "--algo", "qpow", *FAILOVER, token_file=farm.folder / "token")
    gains_shares(last)
    assert f"{refusing.url} answered 401" in worker.log() and not refusing.reports


def test_a_silent_server_holds_up_no_other(coordinator, start):
    first, second = coordinator(), coordinator()
    first.fail(MUTE)
    worker = start([first, second], *FAILOVER)
    gains_shares(second)
    worker.logged(f"as {first.url} is down")
    worker.kill()  # A stop would wait for the first to take its report.


def test_a_lasting_refusal_is_logged_once_in_the_servers_words(coordinator, start):
    server = coordinator()
    server.fail(refusal(400, "algos must be one of: newer"), ["work"])
    worker = start([server])
    until(lambda: len(server.asked["work"]) >= 3)
    worker.logged("answered 400")
    assert worker.log().count("answered 400: algos must be one of: newer") == 1


def test_a_lease_whose_claims_are_refused_holds_up_no_other(coordinator, start):
    server = coordinator()
    worker = start([server])
    gains_shares(server)
    server.refused_leases = set(server.leases)
    worker.logged("(?s)400: that lease will not do.*giving up a lease and its")
    gains_shares(server)


@pytest.mark.parametrize("cause", ["paused", "stopped"])
def test_it_rests_while_the_server_says_so(coordinator, start, cause):
    server = coordinator(exact=True)
    worker = start([server])
    gains_shares(server)
    server.idle = cause
    until(lambda: server.idle_seconds("paused") > 0.5 and server.claims[-1].get("release"))
    assert int(server.claims[-1]["searched"]) == server.hashes()
    server.idle = None
    gains_shares(server)
    worker.logged("resumed")
    assert worker.log().count(f"the server has {cause} this worker") == 1
    assert "another worker" not in worker.log()


def test_time_on_a_replaced_job_is_stale_and_not_busy(coordinator, start):
    server = coordinator()
    start([server])
    until(server.hashes)
    assert server.idle_seconds("stale") == 0
    server.job = "2"
    until(lambda: server.idle_seconds("stale"))
    report = server.report()
    assert report["busy_seconds"] + report["idle_seconds"]["stale"] <= report["elapsed_seconds"]


def test_over_tls_it_trusts_only_whom_it_is_told_to(coordinator, start, tmp_path):
    authority, stranger = (make_certificate(tmp_path, "authority", ca=True) for _ in range(2))
    certificate = make_certificate(tmp_path, "127.0.0.1", issuer=authority)
    server = coordinator(certificate=certificate)
    misnamed = coordinator(certificate=make_certificate(tmp_path, "pool", issuer=authority))
    for peer, *flags in [
        (server,),
        (server, "--ca-file", stranger.cert_file),
        (server, "--pin", stranger.key_pin),
        (misnamed, "--ca-file", authority.cert_file),
    ]:
        worker = start([peer], *flags)
        worker.logged("server not trusted: .* --pin")
        worker.stop()
        assert not any(peer.asked.values())
    for flags in [("--ca-file", authority.cert_file), ("--pin", certificate.key_pin)]:
        worker = start([server], *flags)
        gains_shares(server)
        worker.stop()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--server", "127.0.0.1:1,"], "must be a URL"),
        (["--server", "stratum+tcp://127.0.0.1:1"], "is a Stratum address"),
        (["--server", "127.0.0.1:1,http://127.0.0.1:1/"], "names http://127.0.0.1:1 twice"),
        (["--server", ",".join(f"127.0.0.1:{n + 1}" for n in range(9))], "at most 8"),
        (["--token-file", "a,b,c"], "one for each of the 2 servers"),
        (["--ca-file", "/dev/null"], "are for https, and the server is http://127.0.0.1:2"),
    ],
)
def test_servers_and_what_goes_with_them_are_checked(flags, cause):
    usual = ["--server", "https://127.0.0.1:1,http://127.0.0.1:2", "--token-file", "a"]
    assert cause in run("adit-worker", *usual, *flags, status=2).stderr
