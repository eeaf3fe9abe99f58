"""Pausing and draining workers, and checking and reloading the settings."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import node_section, run, until


def controls(server):
    return {worker["name"]: worker["control"] for worker in server.list_all("workers")}


def test_a_paused_host_hears_at_once_and_stays_paused_through_a_restart(steady):
    server = steady()
    lease, *_ = [server.lease(name) for name in ("a/gpu0", "a/gpu1", "ab/gpu0")]
    with ThreadPoolExecutor(1) as threads:
        poll = threads.submit(server.work, "a/gpu0", after_job=lease["job"], wait_seconds=100)
        assert server.adit("workers", "pause", "a").stdout == "2 workers are paused.\n"
        assert poll.result() == (200, {"idle": "paused"})
    assert server.claim(lease, [1]) == ["accepted"]
    server.kill()

    server = steady()
    assert controls(server) == {"a/gpu0": "paused", "a/gpu1": "paused", "ab/gpu0": "running"}
    assert server.work("a/gpu1", wait_seconds=100) == (200, {"idle": "paused"})
    resumed = server.adit("workers", "resume", "a/gpu1", "--json").stdout
    assert json.loads(resumed) == {"workers": 1}
    assert server.lease("a/gpu1")["job"] == lease["job"]
    assert server.work("a/gpu0") == (200, {"idle": "paused"})


def test_a_draining_worker_finishes_its_lease_and_gets_no_other(steady):
    server = steady("--lease-nonces", 100, "--lease-seconds", 600)
    server.lease("rig/miner")
    job = server.post_job(10**30, count=1000)
    lease = server.lease("rig/searcher")
    server.adit("workers", "drain", "rig")
    assert controls(server) == {"rig/miner": "paused", "rig/searcher": "draining"}
    assert server.work("rig/searcher", after_job=job) == (204, None)
    assert server.work("rig/searcher") == (200, {"idle": "paused"})
    server.claim(lease, [], searched="100")
    until(lambda: controls(server)["rig/searcher"] == "paused")
    assert server.job(job)["searched"] == "100"


def test_a_real_worker_drains_rests_and_resumes_and_the_job_is_whole(farm):
    server = farm.server("--upstream", "none", "--share-difficulty", 10**6)
    worker = farm.worker(server.url, "--report-seconds", 1)
    job = server.post_job(10**30, count=10**12)

    def searched():
        return int(server.job(job)["searched"])

    until(searched)
    server.adit("workers", "drain", "rig")
    until(lambda: controls(server) == {"rig/cpu": "paused"})
    [(leased,)] = server.sql("SELECT leased FROM posted_jobs")
    until(lambda: server.list_all("workers")[0]["idle"]["paused"] > 0)
    assert searched() == leased
    server.adit("workers", "resume", "rig/cpu")
    until(lambda: searched() > leased)
    assert "error" not in worker.log()


def test_a_paused_miner_is_sent_away_until_it_is_resumed(steady, connect):
    server = steady("--stratum", "127.0.0.1:0")
    miner = connect(server)
    miner.login("default.rig", server.worker_token)
    server.adit("workers", "pause", "default.rig")
    assert miner.closed()
    assert "paused" in connect(server).login("default.rig", server.worker_token)["error"]["message"]
    server.adit("workers", "resume", "default.rig")
    assert connect(server).login("default.rig", server.worker_token)["error"] is None


def test_a_control_for_nobody_is_refused(steady):
    server = steady()
    server.lease("rig/gpu0")
    assert "no such host" in server.adit("workers", "pause", "ri", status=1).stderr
    assert "no such worker" in server.adit("workers", "pause", "rig/gpu1", status=1).stderr
    for body in [{}, {"host": "rig", "worker": "rig/gpu0"}, {"host": "rig", "control": "stopped"}]:
        server.expect(400, "POST", "/v1/controls", {"control": "paused", **body})
    assert controls(server) == {"rig/gpu0": "running"}


def test_check_reads_every_file_and_runs_beside_the_server(farm, node):
    server = farm.pool(node_section(node))
    command = [*server.process.args[1:], "--listen", f"127.0.0.1:{server.port}", "--check"]
    assert "good" in run("adit-server", *command).stdout
    run("adit-server", "--data", farm.folder / "new", "--check")
    assert not (farm.folder / "new").exists()
    assert "Not a directory" in run("adit-server", "--data=/dev/null/x", "--check", status=1).stderr

    junk = ["--tls-cert", node.pin_file, "--tls-key", node.pin_file]
    assert str(node.pin_file) in run("adit-server", *command, *junk, status=1).stderr
    (farm.folder / "adit.ini").write_text(node_section(node, token_file="/missing"))
    assert "[upstream main]" in run("adit-server", *command, status=1).stderr
    (farm.folder / "adit.ini").write_text("[server]\nfee-percent = lots\n")
    assert "adit.ini, line 2" in run("adit-server", *command, status=2).stderr


def reload(server, settings):
    """Writes the settings, sends SIGHUP, and returns what the server then logs."""
    before = len(server.log())
    (server.data.parent / "adit.ini").write_text(settings)
    server.process.send_signal(signal.SIGHUP)
    return until(lambda: "the settings " in (news := server.log()[before:]) and news)


def test_sighup_takes_up_what_it_can_and_names_what_it_cannot(farm):
    flags = ["--devnet-difficulty", 10**18, "--lease-nonces", 500]
    server = farm.pool("share-difficulty = 1\n", *flags)
    old = server.lease()
    news = reload(server, "share-difficulty = 7\npublic-stats = on\nlease-nonces = 9\n")
    assert "reloaded" in news and "restart" not in news
    new = server.lease()
    assert (new["difficulty"], new["count"]) == ("7", "500")
    assert server.claim(old, [1]) == ["accepted"]
    server.expect(200, "GET", "/v1/pool", token="")

    news = reload(server, "stratum = 127.0.0.1:0\n")
    assert "the change to stratum takes a restart" in news
    server.expect(401, "GET", "/v1/pool", token="")


@pytest.mark.parametrize("bad", ["scheme = lottery\n", "tls-cert = a\ntls-key = b\n"])
def test_a_bad_reload_changes_nothing(farm, bad):
    server = farm.pool("share-difficulty = 3\n")
    assert "stay as they were" in reload(server, f"share-difficulty = 7\n{bad}")
    assert server.lease()["difficulty"] == "3"


def test_sighup_renews_a_token_whose_file_was_removed_and_ends_the_old_ones_calls(farm, connect):
    settings = "stratum = 127.0.0.1:0\n"
    server = farm.pool(settings)
    miner = connect(server)
    miner.login("default.rig", server.worker_token)
    with ThreadPoolExecutor(1) as threads:
        poll = threads.submit(server.work, "w", after_job=server.lease()["job"], wait_seconds=100)
        until(lambda: "w" in controls(server))
        (server.data / "worker.token").unlink()
        reload(server, settings)
        assert poll.result()[0] == 403 and miner.closed()
    assert server.work()[0] == 401
    server.lease(token=(server.data / "worker.token").read_text().strip())
