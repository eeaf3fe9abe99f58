"""Posted jobs, with the test as the worker."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import TEMPLATE, nonce_hex, search, solve, target_hex, until


@pytest.fixture
def server(steady):
    return steady("--lease-nonces", 100, "--share-difficulty", 10**9)


def span(lease):
    return int(lease["start"], 16), int(lease["count"])


def finish(server, lease):
    return server.claim(lease, solve(lease, lease["count"]), searched=lease["count"])


def nonces(job):
    return [int(solution["nonce"], 16) for solution in job["solutions"]]


def test_a_posted_job_comes_before_mining_and_mining_comes_back(server):
    mining = server.lease()["job"]
    job = server.post_job(10, start=nonce_hex(2**64 - 5))
    lease = server.lease(after_job=mining, wait_seconds=100)
    assert (lease["job"], lease["exact"], lease["target"]) == (job, True, target_hex(10))
    assert span(lease) == (2**64 - 5, 100)
    assert server.work(after_job=job) == (204, None)

    first, second, *_ = solve(lease, 100)
    assert server.claim(lease, [first, second], searched="100") == ["accepted", "accepted"]
    done = server.job(job)
    assert (done["state"], done["searched"], nonces(done)) == ("done", "100", [2**64 - 5 + first])
    assert server.lease(after_job=job, wait_seconds=100)["job"] == mining


def test_all_solutions_are_found_and_paged(server):
    job = server.post_job(7, count="250", stop="all")
    leases = [server.lease(f"w{number}") for number in range(3)]
    assert [span(lease) for lease in leases] == [(0, 100), (100, 100), (200, 50)]
    assert not server.lease("w3")["exact"]
    for lease in reversed(leases):
        assert server.job(job)["state"] == "running"
        finish(server, lease)
    done = server.job(job)
    assert (done["state"], done["searched"]) == ("done", "250")
    assert nonces(done) == search(TEMPLATE, nonce_hex(0), 250, target_hex(7))

    page = server.get(f"/v1/jobs/{job}?limit=5")
    assert nonces(page) + nonces(server.get(f"/v1/jobs/{job}?cursor={page['next']}")) == nonces(
        done
    )


def test_the_lowest_solution_waits_for_every_lower_nonce(server):
    job = server.post_job(7, stop="lowest")
    low, middle, high = (server.lease(f"w{number}") for number in range(3))
    finish(server, middle)
    assert server.job(job)["state"] == "running"
    assert not server.lease("w2", after_job=job)["exact"]
    finish(server, high)
    lowest = solve(low, 100)[0]
    server.claim(low, [lowest], searched=str(lowest))
    done = server.job(job)
    assert (done["state"], nonces(done)) == ("done", [lowest])


def test_a_range_with_no_solution_ends_empty(server):
    job = server.post_job(10**150, count=30)
    assert finish(server, server.lease()) == []
    done = server.job(job)
    assert (done["state"], done["solutions"], done["difficulty"]) == ("done", [], str(10**150))


def test_a_job_posted_twice_is_solved_twice_and_its_shares_stored_once(server):
    answers = []
    for status in ("accepted", "duplicate"):
        job = server.post_job(7, count=100, stop="all")
        assert set(finish(server, server.lease())) == {status}
        answers.append(server.job(job)["solutions"])
    assert answers[0] == answers[1]
    assert len(server.list_all("shares")) == len(answers[0]) > 0


def test_the_duplicates_of_a_job_posted_twice_still_show_a_workers_speed(farm):
    server = farm.server("--devnet-difficulty", 10**18)
    for worker in ("first", "second"):
        server.post_job(1, count=500, stop="all")
        finish(server, server.lease(worker, speeds={"qpow": 1}))
        assert int(server.lease(worker)["difficulty"]) > 100


def test_the_unsearched_rest_of_a_silent_lease_goes_to_another_worker(clock, farm):
    server = farm.server("--upstream", "none", "--lease-seconds", 600)
    job = server.post_job(10**15, count=1000)
    lost = server.lease("dies")
    server.claim(lost, [], searched="400")
    clock.advance(450)
    assert server.work("lives", wait_seconds=0.2) == (200, {"idle": "no_work"})
    clock.advance(150)
    rest = server.lease("lives", wait_seconds=100)
    assert span(rest) == (400, 600)
    server.claim(rest, [], searched="600")
    assert server.job(job)["state"] == "done"


def test_a_released_lease_is_reissued_at_once(server):
    server.post_job(10**15)
    server.claim(server.lease(), [], searched="30", release=True)
    assert [span(server.lease("next")) for _ in range(2)] == [(30, 70), (100, 100)]


def test_a_poll_whose_client_has_gone_is_given_no_nonces(farm):
    server = farm.server("--upstream", "none")
    body = json.dumps({"worker": "gone", "algos": ["qpow"], "wait_seconds": 100})
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(
            f"POST /v1/work HTTP/1.1\r\nHost: pool\r\nAuthorization: Bearer {server.worker_token}"
            f"\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        until(lambda: server.list_all("workers"))
    server.post_job(10**15)
    assert span(server.lease())[0] == 0


def test_priority_then_age_decides_and_only_higher_priority_interrupts(server):
    old = server.post_job(10**15)
    assert server.lease()["job"] == old
    server.post_job(10**15)
    server.post_job(10**15, priority=-1)
    assert server.work(after_job=old) == (204, None)
    urgent = server.post_job(10**15, priority=1, count=1)
    assert server.lease(after_job=old)["job"] == urgent
    assert server.lease("other")["job"] == old


def test_cancelling_wakes_those_who_wait(server):
    job = server.post_job(10**15)
    server.lease()
    assert server.job(job, wait=0.1)["state"] == "running"
    with ThreadPoolExecutor(2) as threads:
        watcher = threads.submit(server.job, job, wait=100)
        poll = threads.submit(server.lease, after_job=job, wait_seconds=100)
        assert server.expect(200, "DELETE", f"/v1/jobs/{job}")["state"] == "cancelled"
        assert watcher.result()["state"] == "cancelled"
        assert not poll.result()["exact"]
    assert server.expect(200, "DELETE", f"/v1/jobs/{job}")["state"] == "cancelled"


def test_jobs_are_listed_newest_first(server):
    jobs = [server.post_job(10**15) for _ in range(5)]
    server.expect(200, "DELETE", f"/v1/jobs/{jobs[1]}")
    assert [job["job"] for job in server.list_all("jobs", "limit=2")] == jobs[::-1]
    assert [job["job"] for job in server.list_all("jobs", "state=cancelled")] == [jobs[1]]
    for unknown in ("j1", "nonsense", server.get("/v1/pool")["upstream"]["job"]):
        for method in ("GET", "DELETE"):
            assert (
                server.expect(404, method, f"/v1/jobs/{unknown}")["error"]["code"] == "unknown_job"
            )


def test_a_job_goes_on_after_a_crash_with_no_overlap_and_no_gap(clock, farm):
    flags = ["--upstream", "none", "--lease-nonces", 100]
    server = farm.server(*flags)
    job = server.post_job(7, count=500, stop="all")
    kept, finished, lost = (server.lease(f"w{number}") for number in range(3))
    finish(server, finished)
    server.kill()

    server = farm.server(*flags, "--lease-seconds", 600)
    fresh = [server.lease("w3") for _ in range(2)]
    assert [span(lease) for lease in fresh] == [(300, 100), (400, 100)]
    for lease in (kept, *fresh):
        finish(server, lease)
    clock.advance(600)
    again = server.lease("w3", wait_seconds=100)
    assert span(again) == span(lost)
    finish(server, again)
    done = server.job(job)
    assert (done["state"], done["searched"]) == ("done", "500")
    assert nonces(done) == search(TEMPLATE, nonce_hex(0), 500, target_hex(7))
