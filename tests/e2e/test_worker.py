"""The real worker, with the real server."""

import os
import re
import signal
from pathlib import Path

import pytest
from harness import TEMPLATE, nonce_hex, search, target_hex, until

EASY = ["--share-difficulty", 2000, "--devnet-difficulty", 10**18]


def accepted(server):
    return server.get("/v1/pool")["shares"]["accepted"]


def hashes_logged(worker):
    return int(re.search(r"stopped: qpow .* (\d+) hashes", worker.log())[1])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_mines_the_devnet_and_its_counters_agree_with_the_pools(farm, number):
    server = farm.server(
        "--share-difficulty", 500, "--devnet-difficulty", 20000, "--grace-seconds", 600
    )
    worker = farm.worker(server.url, name="rig1")
    until(lambda: server.get("/v1/pool")["blocks"] >= 3 and accepted(server) >= 200)
    worker.stop(number)

    (stats,) = server.list_all("workers")
    shares = stats["shares"]
    assert stats["name"] == "rig1/cpu" and "1 thread" in stats["device"]
    assert sum(shares.values()) == shares["accepted"]
    assert f"stopped: {shares['accepted']} of {shares['accepted']} claims accepted" in worker.log()
    assert 0 < stats["duty_cycle"] <= 1 and stats["reported_hashrate"] > 0
    expected = hashes_logged(worker) / 500
    assert abs(shares["accepted"] - expected) < 6 * expected**0.5
    server.stop(number)


def test_tiny_leases_across_a_carry_visit_and_count_each_nonce_once(farm):
    server = farm.server("--upstream", "none", "--lease-nonces", 37)
    workers = [farm.worker(server.url, name=name) for name in ("a", "b")]
    until(lambda: len(server.list_all("workers")) == 2)
    start = 2**128 - 1500
    job = server.job(server.post_job(1, start=nonce_hex(start), count=3000, stop="all"), wait=100)
    assert [int(found["nonce"], 16) for found in job["solutions"]] == list(
        range(start, start + 3000)
    )
    for worker in workers:
        worker.stop()
    assert sum(map(hashes_logged, workers)) == 3000
    assert server.get("/v1/pool")["shares"]["duplicate"] == 0


def test_it_leaves_mining_for_a_posted_job_and_comes_back(farm):
    server = farm.server(*EASY)
    farm.worker(server.url)
    until(lambda: accepted(server))
    job = server.job(server.post_job(3000, stop="lowest"), wait=100)
    lowest = search(TEMPLATE, nonce_hex(0), 40000, target_hex(3000))[0]
    assert [found["nonce"] for found in job["solutions"]] == [nonce_hex(lowest)]
    until(lambda: server.get("/v1/shares")["shares"][0]["upstream"] == "devnet")

    endless = server.post_job(10**30)
    until(lambda: server.get("/v1/shares")["shares"][0]["job"] == endless)
    server.expect(200, "DELETE", f"/v1/jobs/{endless}")
    until(lambda: server.get("/v1/shares")["shares"][0]["upstream"] == "devnet")


def test_a_range_is_wholly_searched_though_a_worker_and_the_server_die(farm):
    flags = ["--upstream", "none", "--lease-seconds", 2, "--lease-nonces", 2000]
    server = farm.server(*flags)
    doomed = farm.worker(server.url, "--pause-ms", 500, name="doomed")
    job = server.post_job(100, count=100000, stop="all")
    until(lambda: int(server.job(job)["searched"]) > 0)
    doomed.kill()
    server.kill()
    server = farm.server(*flags)
    assert server.job(job)["state"] == "running"
    farm.worker(server.url)
    done = server.job(job, wait=100)
    assert (done["state"], done["searched"]) == ("done", "100000")
    expected = search(TEMPLATE, nonce_hex(0), 100000, target_hex(100))
    assert [int(found["nonce"], 16) for found in done["solutions"]] == expected


def test_it_mines_on_while_the_server_is_away_and_loses_no_share(farm):
    server = farm.server(*EASY)
    worker = farm.worker(server.url)
    until(lambda: accepted(server))
    server.kill()
    worker.logged("cannot reach .*; trying again")
    stat = Path(f"/proc/{worker.children()[0]}/stat")
    ticks = int(stat.read_text().split()[13])
    until(lambda: int(stat.read_text().split()[13]) > ticks + 100)

    server = farm.server(*EASY, port=server.port)
    worker.logged("the server is back")
    worker.stop()
    answered = int(re.search(r"stopped: \d+ of (\d+) claims", worker.log())[1])
    assert accepted(server) == answered
    expected = hashes_logged(worker) / 2000
    assert abs(answered - expected) < 6 * expected**0.5
    assert server.get("/v1/pool")["idle"]["server_away"] == 0


def test_it_waits_for_a_server_that_is_not_there_yet(farm):
    server = farm.server(*EASY)
    server.stop()
    worker = farm.worker(server.url)
    worker.logged("cannot reach")
    server = farm.server(*EASY, port=server.port)
    until(lambda: accepted(server) and server.get("/v1/pool")["idle"]["server_away"] > 0)


def test_a_pause_shows_as_its_own_cause(farm):
    server = farm.server(*EASY)
    worker = farm.worker(server.url, "--pause-ms", 50, "--launch-ms", 1)
    until(lambda: accepted(server) > 3)
    worker.stop()
    pool = server.get("/v1/pool")
    assert pool["idle"]["paused"] > 0 and pool["duty_cycle"] > 0
    assert pool["duty_cycle"] + sum(pool["idle"].values()) <= 1.001


def test_a_wrong_token_ends_it_with_the_reason(farm, tmp_path):
    server = farm.server()
    (tmp_path / "wrong").write_text("not-the-token\n")
    worker = farm.worker(server.url, token_file=tmp_path / "wrong")
    assert worker.process.wait(60) == 1
    assert "401: the token is not one of this pool's" in worker.log()
    assert "not-the-token" not in worker.log()


def test_a_token_file_from_windows_works(farm, tmp_path):
    server = farm.server(*EASY)
    (tmp_path / "token").write_bytes(f"\ufeff  {server.worker_token} \r\n\r\n".encode())
    farm.worker(server.url + "/", token_file=tmp_path / "token")
    assert until(lambda: accepted(server)) > 0


def test_a_crashed_device_process_is_started_again(farm):
    server = farm.server(*EASY)
    worker = farm.worker(server.url)
    until(lambda: accepted(server))
    os.kill(worker.children()[0], signal.SIGKILL)
    worker.logged(r"(?s)starting it again.*passed its qpow known answer")
    before = accepted(server)
    assert until(lambda: accepted(server) - before) > 0


def test_a_device_process_does_not_outlive_its_supervisor(farm):
    server = farm.server(*EASY)
    worker = farm.worker(server.url)
    until(lambda: accepted(server))
    worker.process.kill()
    assert until(lambda: "rig/cpu stopped" in worker.log())
