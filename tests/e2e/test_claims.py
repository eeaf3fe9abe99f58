"""Leases and claims, as a third-party worker would meet them."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from harness import nonce_hex, solve, target_hex, until


def test_each_offset_gets_its_status_in_order(steady):
    server = steady("--share-difficulty", 16)
    lease = server.lease()
    assert (lease["difficulty"], lease["target"]) == ("16", target_hex(16))
    assert (lease["stride"], lease["exact"]) == ("1", False)
    good = solve(lease, 400)
    bad = next(offset for offset in range(400) if offset not in good)

    statuses = server.claim(lease, [good[0], bad, lease["count"], good[0], good[1], 2**64 - 1])
    assert statuses == [
        "accepted", "low_difficulty", "out_of_range", "duplicate", "accepted", "out_of_range",
    ]  # fmt: skip
    assert server.get("/v1/pool")["shares"] == {
        "accepted": 2, "duplicate": 1, "stale": 0, "low_difficulty": 1, "out_of_range": 2,
        "unknown_lease": 0,
    }  # fmt: skip
    assert [share["nonce"] for share in server.list_all("shares")] == [
        nonce_hex(int(lease["start"], 16) + offset) for offset in (good[1], good[0])
    ]


def test_a_share_earns_once_however_it_is_spelt(steady):
    server = steady()
    lease = server.lease()
    body = {"lease": lease["lease"], "offsets": ["70", 70, 7e1, "070"]}
    results = server.expect(200, "POST", "/v1/claims", body)["results"]
    assert [result["status"] for result in results] == ["accepted"] + 3 * ["duplicate"]


def test_racing_claims_of_one_share_earn_once(steady):
    server = steady()
    lease = server.lease()
    with ThreadPoolExecutor(16) as threads:
        answers = list(threads.map(lambda _: server.claim(lease, [5])[0], range(64)))
    assert (answers.count("accepted"), answers.count("duplicate")) == (1, 63)


def test_a_mined_share_earns_nothing_more_through_a_posted_job(steady):
    server = steady()
    mined = server.lease("one/gpu0")
    assert server.claim(mined, [3]) == ["accepted"]
    server.post_job(
        10**18, template=mined["template"].upper(), start=mined["start"].upper(), count=10
    )
    assert server.claim(server.lease("two/gpu0"), [3, 4]) == ["duplicate", "accepted"]


def test_a_forged_lease_is_unknown(steady):
    server = steady()
    genuine = server.lease()["lease"]
    flipped = genuine[:99] + ("1" if genuine[99] == "0" else "0") + genuine[100:]
    forgeries = ["", "junk", flipped, genuine.upper(), genuine + "00", genuine + " ", "f" * 9999]
    for forgery in forgeries:
        assert server.claim({"lease": forgery}, [0], searched="1") == ["unknown_lease"]
    shares = server.get("/v1/pool")["shares"]
    assert (shares["accepted"], shares["unknown_lease"]) == (0, len(forgeries))


def test_no_two_leases_overlap_even_after_a_restore(steady):
    leases = []
    server = steady()
    backup = sqlite3.connect(":memory:")
    for _ in range(2):
        leases += [server.lease(f"rig/gpu{number % 3}") for number in range(20)]
        server.stop()
        stored = sqlite3.connect(server.data / "adit.db")
        stored.backup(backup) if len(leases) == 20 else backup.backup(stored)
        stored.close()
        server = steady()
    leases += [server.lease() for _ in range(20)]
    assert len({lease["template"] for lease in leases}) == 1
    spans = sorted((int(lease["start"], 16), int(lease["count"])) for lease in leases)
    for (start, count), (next_start, _) in pairwise(spans):
        assert start + count <= next_start


def test_vardiff_starts_from_the_reported_speed_and_stays_within_the_job(farm):
    server = farm.server("--devnet-difficulty", 10**10)
    assert server.lease("a", speeds={"qpow": 2e8})["difficulty"] == str(10**9)
    fast = server.lease("b", speeds={"qpow": 1e12})
    assert (fast["difficulty"], fast["target"]) == (str(10**10), target_hex(10**10))


def test_a_share_is_judged_and_credited_at_its_own_leases_difficulty(farm):
    server = farm.server("--devnet-difficulty", 10**18)
    old = server.lease(speeds={"qpow": 2})
    assert old["difficulty"] == "10"
    *flood, late = solve(old, 2000)
    assert set(server.claim(old, flood)) == {"accepted"}
    assert int(server.lease(speeds={"qpow": 2})["difficulty"]) > 50
    assert server.claim(old, [late]) == ["accepted"]
    assert {share["difficulty"] for share in server.list_all("shares")} == {"10"}


def replace_job(server):
    """At a devnet difficulty of 1, any share is a block."""
    assert server.claim(server.lease("finder"), [0]) == ["accepted"]


def test_a_replaced_job_earns_during_its_grace_but_makes_no_block(farm):
    server = farm.server("--devnet-difficulty", 1, "--grace-seconds", 600)
    lease = server.lease()
    replace_job(server)
    assert server.lease()["job"] != lease["job"]
    assert server.claim(lease, [1]) == ["accepted"]
    assert server.get("/v1/pool")["blocks"] == 1


def test_after_the_grace_a_share_is_stale_and_a_retry_is_still_a_duplicate(farm):
    server = farm.server("--devnet-difficulty", 1, "--grace-seconds", 0)
    lease = server.lease()
    assert server.claim(lease, [1]) == ["accepted"]
    assert server.claim(lease, [2, 1]) == ["stale", "duplicate"]


def test_a_restart_neither_ends_nor_renews_the_grace(farm):
    server = farm.server("--devnet-difficulty", 1)
    lease = server.lease()
    replace_job(server)
    server.kill()
    server = farm.server("--grace-seconds", 600)
    assert server.claim(lease, [1]) == ["accepted"]
    server.stop()

    with sqlite3.connect(server.data / "adit.db") as stored:
        stored.execute("UPDATE jobs SET ended = ended - 601e6")
    stored.close()
    assert farm.server("--grace-seconds", 600).claim(lease, [2, 1]) == ["stale", "duplicate"]


def test_a_poll_waits_for_the_next_job(farm):
    server = farm.server("--devnet-difficulty", 1)
    job = server.lease()["job"]
    assert server.work(after_job=job) == (204, None)
    assert server.work(after_job=job, wait_seconds=0.2) == (204, None)
    with ThreadPoolExecutor(20) as threads:
        polls = [
            threads.submit(server.lease, f"w{n}", after_job=job, wait_seconds=100)
            for n in range(20)
        ]
        until(lambda: len(server.list_all("workers")) == 21)
        assert not any(poll.done() for poll in polls)
        replace_job(server)
        assert {poll.result()["job"] for poll in polls} == {server.lease()["job"]}
    assert server.lease(after_job="never heard of it", wait_seconds=100)["job"] != job


def test_a_workers_new_poll_ends_its_last_and_stopping_ends_them_all(steady):
    server = steady()
    job = server.lease("other")["job"]
    with ThreadPoolExecutor(2) as threads:
        first = threads.submit(server.work, after_job=job, wait_seconds=100)
        until(lambda: len(server.list_all("workers")) == 2)
        second = threads.submit(server.work, after_job=job, wait_seconds=100)
        assert first.result() == (204, None)
        server.stop()
        status, reply = second.result()
    assert (status, reply["error"]["message"]) == (503, "the server is stopping")


def test_with_no_work_a_worker_is_told_to_idle(farm):
    server = farm.server("--upstream", "none")
    assert server.work() == (200, {"idle": "no_work"})
    assert server.work(after_job="j1", wait_seconds=100) == (200, {"idle": "no_work"})
    with ThreadPoolExecutor(1) as threads:
        waiting = threads.submit(server.lease, "late", wait_seconds=100)
        until(lambda: len(server.list_all("workers")) == 2)
        job = server.post_job(1000)
        assert waiting.result()["job"] == job
