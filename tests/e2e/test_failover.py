"""Several upstreams, and a public pool as one of them."""

import pytest
from harness import blocks_in, node_section, nonce_at, pool_section, until
from standin.certificate import make_certificate


def mined(server):
    return [one["name"] for one in server.get("/v1/upstreams")["upstreams"] if one["mined"]]


@pytest.mark.parametrize(
    ("switch", "state"), [("blackhole", "unreachable"), ("syncing", "syncing"), ("mute", "mute")]
)
def test_the_next_node_takes_over_until_the_first_is_well(farm, make_node, switch, state):
    main, backup = make_node(), make_node()
    server = farm.pool(node_section(main, failover_seconds=2) + node_section(backup, "backup"))
    lease = server.lease_of(main)
    until(lambda: server.upstream().get("height") and main.rpc_calls["system_health"] > 2)
    assert server.reaches("ready", "backup") and mined(server) == ["main"]
    setattr(main, switch, True)
    if switch == "mute":
        main.grow(2)

    lease = server.lease(after_job=lease["job"], wait_seconds=60)
    assert lease["template"] == backup.job["mining_hash"]
    assert server.upstream()["state"] == state and mined(server) == ["backup"]
    server.claim(lease, blocks_in(lease, 50)[:1])
    assert server.block_reaches("confirmed")["upstream"] == "backup"

    setattr(main, switch, False)
    main.new_job()
    server.lease_of(main)
    assert mined(server) == ["main"] and main.results == []


def test_a_late_solution_goes_to_the_node_whose_job_it_was(farm, make_node):
    main, backup = make_node(), make_node()
    main.stop()
    sections = node_section(main, failover_seconds=1) + node_section(backup, "backup")
    server = farm.pool(sections, "--grace-seconds", 600)
    lease = server.lease_of(backup)
    main.start()
    server.lease_of(main)
    server.claim(lease, blocks_in(lease, 50)[:1])
    until(lambda: backup.imported)
    assert main.results == []


def test_a_restart_keeps_the_first_nodes_job(farm, node, make_pool):
    sections = node_section(node) + pool_section(make_pool())
    server = farm.pool(sections, "--grace-seconds", 0)
    lease = server.lease_of(node)
    server.stop()
    server = farm.pool(sections, "--grace-seconds", 0)
    server.reaches("ready")
    server.reaches("ready", "public")
    assert server.work(after_job=lease["job"]) == (204, None)


@pytest.mark.parametrize("style", [None, "kryptex", "hero", "true"])
def test_shares_that_meet_a_pools_target_are_forwarded_and_counted(farm, make_pool, style):
    pool = make_pool(difficulty=20)
    pool.style = style
    flags = ["--share-difficulty", 1, "--grace-seconds", 600]
    server = farm.pool(pool_section(pool, password="hunter2"), *flags)
    leases = [server.lease_of(pool, worker) for worker in ("a", "b")]
    assert pool.logins == [{"login": "qz.farm", "pass": "hunter2", "agent": "adit/0.2.0"}]
    assert all(lease["start"].startswith(pool.extranonce) for lease in leases)

    expected = []
    for lease in leases:
        assert server.claim(lease, range(400)) == ["accepted"] * 400
        assert server.claim(lease, range(400)) == ["duplicate"] * 400
        expected += [(nonce_at(lease, offset), "accepted") for offset in blocks_in(lease, 20)]
    until(lambda: len(pool.shares) == len(expected))
    late = server.lease("c")
    pool.new_job()
    server.lease_of(pool)
    offset = blocks_in(late, 20)[0]
    server.claim(late, [offset])

    totals = {"sent": len(expected) + 1, "accepted": len(expected), "stale": 1, "rejected": 0}
    until(lambda: server.upstream("public")["forwarded"] == totals)
    sent = [(share["nonce"], verdict) for share, verdict in pool.shares]
    assert sent == [*expected, (nonce_at(late, offset), "stale")]
    assert server.list_all("blocks") == [] and "hunter2" not in server.log()
    server.stop()
    assert farm.pool(pool_section(pool)).upstream("public")["forwarded"] == totals


def test_a_real_worker_earns_at_a_public_pool(farm, make_pool):
    pool = make_pool(difficulty=20000)
    server = farm.pool(pool_section(pool))
    farm.worker(server.url)
    until(lambda: len(pool.shares) >= 5)
    assert {verdict for _, verdict in pool.shares} == {"accepted"}


def test_a_pools_refusal_of_a_share_is_shown(farm, make_pool):
    pool = make_pool()
    pool.reject = "Banned \u00e9"
    server = farm.pool(pool_section(pool))
    lease = server.lease_of(pool)
    server.claim(lease, blocks_in(lease, 20)[:1])
    upstream = until(lambda: (now := server.upstream("public"))["forwarded"]["rejected"] and now)
    assert upstream["warning"] == "the pool refused the last share: Banned ??"


def test_a_new_extranonce_is_a_new_job_and_old_shares_stay_home(farm, make_pool):
    pool = make_pool()
    server = farm.pool(pool_section(pool), "--grace-seconds", 600)
    old = server.lease_of(pool)
    pool.drop_connections()
    until(lambda: len(pool.logins) == 2)
    lease = server.lease_of(pool)
    assert lease["start"][:8] == pool.extranonce != old["start"][:8]
    for one in (old, lease):
        assert server.claim(one, blocks_in(one, 20)[:1]) == ["accepted"]
    assert [verdict for _, verdict in until(lambda: pool.shares)] == ["accepted"]


def test_stratum_miners_wait_while_a_public_pool_is_mined(farm, node, make_pool, connect):
    pool = make_pool()
    sections = node_section(node) + pool_section(pool)
    flags = ["--stratum", "127.0.0.1:0", "--grace-seconds", 0, "--share-difficulty", 2]
    server = farm.pool(sections, *flags)
    server.lease_of(node)
    early, late = connect(server), connect(server)
    early.login("default.early", server.worker_token)
    node.syncing = True
    server.lease_of(pool)
    assert late.login("default.late", server.worker_token)["result"]["job"] is None
    pool.new_job()
    assert "stale" in early.submit(early.solve(unless=50))["error"]["message"]
    assert early.quiet(0.3) and len(early.jobs) == 1

    # The node comes back with the job that it had. A miner that is on it is not disturbed.
    node.syncing = False
    assert late.next_job()["mining_hash"] == node.job["mining_hash"]
    assert early.submit(early.solve(difficulty=50))["result"] == {"status": "OK"}
    until(lambda: node.imported)
    assert early.next_job()["mining_hash"] != early.jobs[0]["mining_hash"]


def test_a_pool_that_falls_silent_is_left(farm, node, make_pool):
    pool = make_pool()
    server = farm.pool(pool_section(pool, failover_seconds=2) + node_section(node))
    server.lease_of(pool)
    until(lambda: pool.pings >= 3)
    assert len(pool.logins) == 1
    pool.silent = True
    server.lease_of(node)
    server.logged("it has stopped answering")
    pool.silent = False
    server.lease_of(pool)


def test_a_pool_that_leaves_a_share_unanswered_is_left(farm, make_pool):
    pool = make_pool()
    pool.keepalive = False
    server = farm.pool(pool_section(pool, failover_seconds=1))
    lease = server.lease_of(pool)
    pool.silent = True
    server.claim(lease, blocks_in(lease, 20)[:1])
    server.logged("it has stopped answering")


def test_a_pool_that_takes_no_pings_is_judged_by_its_jobs(farm, make_pool):
    pool = make_pool()
    pool.keepalive, pool.first_job_null = False, True
    server = farm.pool(pool_section(pool, failover_seconds=1, job_seconds=3))
    assert "has sent no job" in server.reaches("mute", "public")["cause"]
    pool.first_job_null = False
    pool.new_job()
    lease = server.lease_of(pool)
    assert server.work(after_job=lease["job"], wait_seconds=60) == (200, {"idle": "no_work"})
    server.logged("no new job for over 3 s")
    assert pool.pings == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"HTTP/1.1 400 Bad Request\r\n", "broken line"),
        (
            b'{"method":"job","params":{"job":{"job_id":"1"}}}\n',
            "broken job: mining_hash is missing",
        ),
        (b"x" * 70000, "longer than 64 KiB"),
    ],
    ids=["line", "job", "long"],
)
def test_a_pools_broken_line_is_named(farm, make_pool, line, cause):
    pool = make_pool()
    server = farm.pool(pool_section(pool))
    server.lease_of(pool)
    pool.send_raw(line)
    server.logged(cause)
    until(lambda: len(pool.logins) == 2)


def test_a_refused_login_and_a_closed_port_are_named(farm, make_pool):
    refusing, closed = make_pool(), make_pool()
    refusing.refuse_login = True
    closed.stop()
    server = farm.pool(pool_section(refusing) + pool_section(closed, "closed"))
    assert "refused the login: Invalid login" in server.reaches("refused", "public")["cause"]
    assert "Connection refused" in server.reaches("unreachable", "closed")["cause"]


def test_a_pool_over_tls_is_trusted_only_by_pin_or_authority(farm, make_pool, tmp_path_factory):
    def certificate(**options):
        return make_certificate(tmp_path_factory.mktemp("tls"), **options)

    authority = certificate(name="authority", ca=True)
    issued = certificate(issuer=authority)
    good, doubted = make_pool(certificate=issued), make_pool(certificate=issued)
    misnamed = make_pool(certificate=certificate(name="elsewhere", issuer=authority))

    def secured(pool, name, **trust):
        return pool_section(pool, name, address=f"localhost:{pool.port}", tls="on", **trust)

    server = farm.pool(
        secured(doubted, "unknown")
        + secured(doubted, "wrong-pin", pin="11" * 32)
        + secured(misnamed, "misnamed", ca_file=authority.cert_file)
        + secured(good, "vouched", ca_file=authority.cert_file)
        + secured(good, "pinned", pin=issued.pin)
    )
    assert f"set pin = {issued.pin}" in server.reaches("refused", "unknown")["cause"]
    assert "the pin is wrong" in server.reaches("refused", "wrong-pin")["cause"]
    assert "name in the certificate" in server.reaches("refused", "misnamed")["cause"]
    assert server.reaches("ready", "pinned") and server.reaches("ready", "vouched")
    lease = server.lease_of(good)
    server.claim(lease, blocks_in(lease, 20)[:1])
    assert until(lambda: good.shares)[0][1] == "accepted"
    assert doubted.logins == misnamed.logins == []
