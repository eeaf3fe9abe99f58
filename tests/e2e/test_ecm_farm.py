"""The coordinator's side of factoring, with workers that are scripted here."""

import csv
import functools
import http.client
import io
import math
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import cpu_seconds, sanitizers, until
from scripted_curves import (
    B1,
    HARD,
    M61,
    M89,
    M127,
    M521,
    SOFT,
    P,
    Q,
    Worker,
    control,
    curves_of,
    ended,
    post,
    residues,
    sigmas_of,
    solve,
    stage1,
    start_server,
    true_residues,
)


@pytest.fixture
def start(farm):
    return functools.partial(start_server, farm)


@pytest.fixture
def server(start):
    return start()


def test_a_job_gives_its_factors_its_parts_and_its_residues(server):
    typed = f"{P} * {Q} * (2^61-1) // a comment"
    job = post(server, typed, HARD, curves=60)
    Worker(server).run(curves=25)
    shown = ended(server, job)

    lowest = {}
    for sigma in range(100, 160):
        lowest.setdefault(int(stage1(SOFT, sigma, B1).get("factor", "1"), 16), sigma)
    del lowest[1]
    assert set(lowest) == {P, Q, P * Q}
    factors = [
        {"number": typed, "factor": str(f), "sigma": sigma, "stage": 1}
        for f, sigma in lowest.items()
    ]
    assert shown["factors"] == factors
    soft, hard = shown["numbers"]
    assert soft["factors"] == [
        {"factor": str(prime), "power": 1, "probable_prime": True} for prime in (P, Q)
    ]
    assert (soft["cofactor"], soft["cofactor_probable_prime"]) == (str(M61), True)
    assert (soft["value"], soft["factored"], soft["curves_done"]) == (str(SOFT), True, 60)
    assert (hard["factors"], hard["cofactor"], hard["factored"]) == ([], str(HARD), False)
    assert (shown["progress"], shown["count"], shown["searched"]) == (1, "120", "120")

    expected = []
    for sigma in range(100, 160):
        result = stage1(SOFT, sigma, B1)
        if (rest := SOFT // int(result.get("factor", "1"), 16)) != M61:
            expected.append((rest, sigma, int(result["x"], 16)))
    assert residues(server, job) == expected + true_residues(HARD, range(100, 160))

    first = server.get(f"/v1/jobs/{job}?limit=2")
    assert (
        first["factors"] + server.get(f"/v1/jobs/{job}?cursor={first['next']}")["factors"]
        == factors
    )
    rows = csv.DictReader(io.StringIO(server.text(f"/v1/jobs/{job}?format=csv")))
    assert list(rows) == [{key: str(value) for key, value in one.items()} for one in factors]
    assert server.get("/v1/pool")["shares"]["accepted"] == 0
    server.audit()


def test_a_number_stops_as_its_job_says(server):
    worker = Worker(server)
    for stop, parts in ("first", 1), ("factored", 2):
        job = post(server, SOFT, curves=1000, stop=stop)
        while server.job(job)["state"] == "running":
            if batch := worker.take(curves=1):
                worker.send(batch)
        (number,) = ended(server, job)["numbers"]
        assert len(number["factors"]) == parts and number["curves_done"] < 1000

    job = post(server, SOFT, b1=20000, curves=1, stop="first")
    worker.send(worker.take(), [{"factor": f"{SOFT:x}"}])
    shown = ended(server, job)
    assert (shown["factors"], shown["numbers"][0]["found_whole"]) == ([], 1)
    assert residues(server, job) == []


def test_bad_jobs_are_refused_with_their_cause(server):
    good = {"algo": "ecm", "numbers": [str(HARD)], "b1": "5e4", "curves": 5}
    search = {"search": True, "b1": None, "curves": None}
    for change, words in [
        ({"numbers": []}, "numbers must hold a number"),
        ({"numbers": [str(HARD), "1"]}, r"numbers\[1\] is too small"),
        ({"numbers": ["2^2049+1"]}, r"numbers\[0\] .*bits"),
        ({"numbers": ["(3"]}, r"numbers\[0\] "),
        ({"numbers": [f"{HARD} //" + "x" * 9000]}, "longer than 8192"),
        ({"numbers": [HARD]}, "send it as a decimal string"),
        ({"numbers": [[]]}, "must hold strings"),
        ({"numbers": ["15"] * 1001}, "at most 1000"),
        ({"numbers": [str(HARD)] * 11, "curves": 10**6}, "numbers times curves"),
        ({"b1": None}, "b1 is missing"),
        ({"b1": "1e10"}, "b1 must"),
        ({"b2": "5e4"}, "b2 must be 0, or above b1, which is 50000"),
        ({"b2": "1e14"}, "b2 must .*, or auto"),
        ({"b2": "auto", "curves": None, "digits": 65}, "digits needs over 1000000 curves"),
        ({"done_digits": 20}, "done_digits is only for a search"),
        ({"search": True}, "b1 cannot be given for a search"),
        (search | {"stop": "all"}, "stop must be factored or first"),
        (search | {"digits": 20, "done_digits": 20}, "done_digits must be less than digits"),
        ({"curves": 0}, "curves must"),
        ({"digits": 66}, "digits must"),
        ({"first_sigma": 1}, "first_sigma must"),
        ({"first_sigma": 2**32 - 5}, r"first_sigma \+ curves"),
        ({"stop": "lowest"}, "stop must"),
        ({"curve": 5}, "curve is not a field"),
    ]:
        message = server.expect(400, "POST", "/v1/jobs", good | change)["error"]["message"]
        assert re.search(words, message), message
    assert server.list_all("jobs") == []

    body = {"algo": "ecm", "numbers": [str(SOFT)], "digits": 25}
    shown = server.expect(201, "POST", "/v1/jobs?wait_seconds=0.01", body)
    assert (shown["state"], shown["b1"], shown["curves"]) == ("running", 50000, 274)
    assert sigmas_of(Worker(server).take())[0] == shown["first_sigma"]
    server.expect(404, "GET", "/v1/jobs/j1/residues")
    server.expect(409, "GET", f"/v1/jobs/{server.post_job(10**9)}/residues")


def test_bad_results_are_refused_whole(server):
    job = post(server, P * P * HARD, curves=2)
    worker = Worker(server)
    batch = worker.take()
    for first, bad, words in [
        (0, {"factor": f"{Q:x}", "x": "1"}, "sigma 101, has a factor that does not divide"),
        (0, {"factor": "0"}, "does not divide"),
        (0, {"factor": f"{M89:x}"}, "must have an x"),
        (0, {"factor": f"{P:x}", "x": "1"}, "can have no x"),
        (0, {"x": f"{P * P * HARD:x}"}, "not below"),
        (0, {"x": "0x1"}, "x must be a number in hex"),
        (0, {"x": "1" * 513}, "x must be a number in hex"),
        (0, {"x": "1", "factor2": f"{P:x}"}, "has a factor2, but no stage 2"),
        (0, {}, "an x or a factor"),
        (1, {"x": "1"}, "past the batch's 2 curves"),
    ]:
        results = [{"x": "1"}, bad]
        status, reply = worker.call("results", batch=batch["batch"], first=first, results=results)
        assert status == 400 and words in reply["error"]["message"], reply
    assert Worker(server, "other/gpu0").send(batch, [{"x": "1"}]) == ("unwanted", 0)
    assert server.job(job)["searched"] == "0"

    worker.send(batch, [{"x": "0"}, {"factor": f"{P * P:x}", "x": "5"}])
    (number,) = ended(server, job)["numbers"]
    assert number["factors"] == [{"factor": str(P), "power": 2, "probable_prime": True}]
    assert residues(server, job) == [(P * P * HARD, 100, 0), (HARD, 101, 5)]


def test_only_those_who_offer_are_called_and_by_priority(server):
    worker, both = Worker(server), ["qpow", "ecm"]
    assert worker.offer() == {"idle": "no_work"} and worker.take() is None
    mining = worker.offer(both)["job"]
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(worker.offer, both, after_job=mining, wait_seconds=60)
        job = post(server, HARD, priority=1)
        assert waiting.result() == {"idle": "factoring"}
    assert server.lease("old/gpu0")["job"] == mining

    equal = server.post_job(10**15, priority=1)
    assert worker.offer(both) == {"idle": "factoring"}
    urgent = server.post_job(10**15, priority=2)
    assert worker.offer(both)["job"] == urgent and worker.take() is None
    assert [row["job"] for row in server.list_all("jobs", "limit=1")] == [urgent, equal, job]
    assert server.get("/v1/pool")["jobs_running"] == 3

    assert worker.offer() == {"idle": "factoring"}
    batch = worker.take()
    assert worker.offer() == {"idle": "no_work"}
    assert re.search(r'adit_worker_factoring\{worker="rig/gpu0".* 1\n', server.text("/metrics"))
    assert server.expect(200, "DELETE", f"/v1/jobs/{job}")["state"] == "cancelled"
    assert worker.progress(batch, done=0.5) == "unwanted"
    assert worker.send(batch) == ("unwanted", 0)
    assert [row["algo"] for row in server.list_all("jobs", "state=cancelled")] == ["ecm"]


def test_a_batch_is_filled_from_every_job_of_its_b1_and_width(server):
    wide = M127 * M521
    post(server, HARD, wide, SOFT, curves=4)
    post(server, HARD, curves=4, b1=300)
    last = post(server, SOFT, curves=4, first_sigma=7)
    worker = Worker(server)
    batch = worker.take(curves=10)
    assert (batch["b1"], batch["bits"]) == (B1, 256)
    assert curves_of(batch) == [
        *((n, sigma) for n in (HARD, SOFT) for sigma in range(100, 104)),
        (SOFT, 7),
        (SOFT, 8),
    ]
    assert server.job(last)["seconds_left"] is None
    assert worker.progress(batch, done=0.5) == "carry_on"
    shown = server.job(last)
    assert shown["progress"] == 0.25 and shown["seconds_left"] > 0

    narrow = Worker(server, "narrow/cpu")
    assert narrow.take(curves=1, widths=[256], rounds=100)["leases"][0]["curves"] == 4
    assert sigmas_of(narrow.take(widths=[256])) == [9, 10]
    assert narrow.offer() == {"idle": "no_work"}
    assert curves_of(worker.take(curves=1)) == [(wide, 100)]


def test_lost_curves_are_reissued_and_none_is_stored_twice(clock, start):
    server = start(0, 200)
    job = post(server, HARD)
    lost, successor = Worker(server, "lost/gpu0"), Worker(server, "successor/gpu0")
    batch = lost.take()
    assert lost.send(batch, solve(batch)[2:5], first=2) == ("carry_on", 3)
    assert lost.send(batch, solve(batch)[2:5], first=2) == ("carry_on", 0)
    assert successor.offer() == {"idle": "no_work"}
    clock.advance(200)
    assert successor.offer(wait_seconds=60) == {"idle": "factoring"}
    again = successor.take()
    assert sigmas_of(again) == [100, 101, *range(105, 110)]

    assert lost.send(batch, solve(batch)[:6]) == ("carry_on", 3)
    assert successor.send(again) == ("unwanted", 4)
    assert lost.send(batch) == ("unwanted", 0)
    assert ended(server, job)["searched"] == "10"
    assert residues(server, job) == true_residues(HARD, range(100, 110))


def test_controls_and_tokens_hold_as_for_mining(server):
    post(server, HARD)
    token = server.token("alice")
    worker, other = Worker(server, token=token), Worker(server, "other/gpu0")
    batch = worker.take(curves=4)
    namesake = Worker(server, token=server.token("alice"))
    assert namesake.call("progress", batch=batch["batch"], release=True)[0] == 403

    control(server, worker, "draining")
    assert worker.offer() is None and worker.take() is None and worker.progress(batch) == "carry_on"
    worker.send(batch)
    until(lambda: worker.offer() == {"idle": "paused"})

    control(server, worker, "running")
    batch = worker.take(curves=4)
    control(server, worker, "paused")
    assert worker.progress(batch) == "paused" and worker.take() is None
    assert worker.send(batch, solve(batch)[:1]) == ("paused", 1)
    taken = other.take()
    assert sigmas_of(taken) == list(range(105, 110))
    assert other.progress(taken, release=True) == "unwanted"

    control(server, worker, "running")
    batch = worker.take()
    assert sigmas_of(batch) == sigmas_of(taken)
    server.expect(200, "DELETE", f"/v1/tokens/{server.list_all('tokens')[0]['id']}")
    assert worker.call("results", batch=batch["batch"], first=0, results=solve(batch))[0] == 401


def test_checks_go_to_another_worker_and_are_skipped_if_there_is_none(start):
    server = start(100)
    one, other = Worker(server, "one/gpu0"), Worker(server, "other/gpu0")
    job = post(server, HARD)
    one.run()
    assert ended(server, job)["curves_checked"] == 0

    other.offer()
    job = post(server, HARD, SOFT)
    one.run()
    assert server.job(job)["state"] == "running" and one.offer() == {"idle": "no_work"}
    assert other.offer() == {"idle": "factoring"}
    assert other.send(other.take()) == ("unwanted", 0)
    shown = ended(server, job)
    assert (shown["curves_checked"], shown["wrong_workers"]) == (20, [])


@pytest.mark.parametrize("wrong_first", [True, False])
def test_a_wrong_worker_is_named_and_stopped_and_its_curves_run_again(start, wrong_first):
    server = start(100, 600, "--alert-seconds", 1)
    right, wrong = Worker(server, "right/gpu0"), Worker(server, "wrong/gpu0")
    job, other = post(server, HARD, curves=4), post(server, HARD, curves=6, first_sigma=104)
    good, bad = right.take(curves=4), wrong.take()
    results = solve(bad)
    results[2] = results[7] = {"x": "bad"}
    for worker, batch, sent in [(right, good, None), (wrong, bad, results)][
        :: -1 if wrong_first else 1
    ]:
        worker.send(batch, sent)

    server.logged(r"wrong/gpu0 gave a wrong result for sigma 102 of job \w+, so \d of its curves")
    assert wrong.offer() == {"idle": "stopped"} and wrong.send(bad, results) == ("stopped", 0)
    right.run()
    named = [{"worker": wrong.name, "number": str(HARD), "sigma": 102}]
    assert ended(server, job)["wrong_workers"] == named
    ended(server, other)
    assert residues(server, job) + residues(server, other) == true_residues(HARD, range(100, 110))
    (alert,) = until(lambda: server.list_all("alerts", "kind=worker_faulty"))
    assert alert["subject"] == wrong.name
    server.audit()


def test_a_long_recheck_holds_up_neither_a_stop_nor_a_cancelling_and_outlives_a_restart(start):
    server = start(100)
    job = post(server, HARD, curves=1, b1="1e9")
    workers = [Worker(server, name) for name in ("one/gpu0", "other/gpu0")]
    for worker, batch, x in [
        (worker, worker.take(), x) for worker, x in zip(workers, "12", strict=True)
    ]:
        worker.send(batch, [{"x": x}])
    server.logged("one/gpu0 and other/gpu0 differ on sigma 100")
    server.stop()

    server = start(100)
    post(server, SOFT)
    assert Worker(server, "one/gpu0").take() is None
    server.expect(200, "DELETE", f"/v1/jobs/{job}")
    assert Worker(server, "one/gpu0").take()


def test_a_job_and_its_batches_outlive_a_kill(start):
    server = start()
    job = post(server, SOFT, curves=60)
    batch = Worker(server).take(curves=40)
    Worker(server).send(batch, solve(batch)[:30])
    found = server.job(job)["factors"]
    server.kill()

    server = start()
    worker, other = Worker(server), Worker(server, "other/gpu0")
    assert found and server.job(job)["factors"] == found
    rest = other.take()
    assert sigmas_of(rest) == list(range(140, 160))
    assert worker.progress(batch) == "carry_on" and worker.send(batch) == ("unwanted", 10)
    other.send(rest)
    assert ended(server, job)["numbers"][0]["factored"]
    assert post(server, HARD) > job
    assert server.sql("SELECT count(*) FROM ecm_batches") == [(0,)]


def test_a_full_batch_is_taken_and_streamed_back(server):
    n = M521 * (2**1279 - 1) * HARD * (2**52 - 1)
    assert n.bit_length() == 2048
    job = post(server, n, curves=30000)
    worker = Worker(server)
    batch = worker.take(curves=33792)
    most = 250000 // (2048 // 4 + 32)
    for first in range(0, 30000, most):
        results = [{"x": f"{n - 1 - i:x}"} for i in range(first, min(first + most, 30000))]
        assert worker.send(batch, results, first)[1] == len(results)
    ended(server, job)

    # One client leaves early, and another stalls until the server stops.
    request = f"GET /v1/jobs/{job}/residues HTTP/1.1\r\nHost: x\r\n"
    request += f"Authorization: Bearer {server.admin_token}\r\n\r\n"
    clients = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(2)]
    for client in clients:
        client.sendall(request.encode())
    clients[0].recv(1)
    clients[0].close()
    lines = server.text(f"/v1/jobs/{job}/residues").splitlines()
    assert len(lines) == 30000 and f"SIGMA=30099; B1={B1}; N={n}; X={n - 30000:#x};" in lines[-1]
    server.stop()
    with clients[1], http.client.HTTPResponse(clients[1]) as response:
        response.begin()
        with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
            response.read()


def test_an_audit_finds_damage(server):
    job = post(server, SOFT, curves=60)
    Worker(server).run()
    ended(server, job)
    server.stop()
    server.sql(
        "UPDATE ecm_curves SET x = x'01' WHERE sigma = 100;"
        "DELETE FROM ecm_curves WHERE sigma = 101;"
        f"UPDATE ecm_factors SET factor = '7' WHERE factor = '{P}';"
        f"UPDATE ecm_parts SET value = '9' WHERE value = '{Q}'"
    )
    found = server.audit(status=1).stdout
    for words in "of sigma 100", "counts", "does not divide", "product", "wrongly called prime":
        assert words in found


def test_retention_takes_the_residues_and_leaves_the_factors(clock, start):
    server = start(0, 600, "--keep-days", 0.001)
    job = post(server, SOFT, curves=60)
    running = post(server, HARD, b1=300)
    worker = Worker(server)
    worker.send(worker.take())
    worker.send(worker.take(curves=2))
    before = ended(server, job)
    clock.advance_until(lambda: server.sql("SELECT count(*) FROM ecm_curves") == [(2,)])
    assert server.job(job) == before | {"residues_kept": False}
    assert server.expect(410, "GET", f"/v1/jobs/{job}/residues")["error"]["code"] == "gone"
    assert len(residues(server, running)) == 2
    server.audit()


def test_posts_that_come_together_are_each_answered(server):
    numbers = [[HARD * M521] * 20, ["1"], [SOFT]] * 3
    bodies = [{"algo": "ecm", "numbers": list(map(str, some)), "digits": 20} for some in numbers]
    with ThreadPoolExecutor(len(bodies)) as posts:
        answers = posts.map(lambda body: server.request("POST", "/v1/jobs", body)[0], bodies)
        assert list(answers) == [201, 400, 201] * 3


def test_a_number_of_very_many_parts_is_stored_with_each_ones_primality(server):
    primes = [n for n in range(2**16, 2**16 + 1200) if all(n % d for d in range(2, 260))]
    job = post(server, math.prod(primes), b1=100, curves=20)
    Worker(server).run(curves=7)
    [number] = ended(server, job)["numbers"]
    assert len(number["factors"]) > 64
    for part in number["factors"]:
        assert part["probable_prime"] == (int(part["factor"]) in primes)
    server.audit()


def parts_of(number):
    return {int(part["factor"]): part["power"] for part in number["factors"]}, int(
        number["cofactor"]
    )


def test_small_even_and_prime_numbers_need_no_curves(server):
    numbers = "53^2*4973*(2^89-1)", 2, "2^100", 8051, "2^127-1", "4294967291*4294967279"
    job = server.job(post(server, *numbers, stop="factored"))
    assert job["state"] == "done" and job["searched"] == "0"
    assert [parts_of(number) for number in job["numbers"]] == [
        ({53: 2, 4973: 1}, M89),
        ({}, 2),
        ({2: 99}, 2),
        ({83: 1}, 97),
        ({}, M127),
        ({4294967279: 1}, 4294967291),
    ]
    assert all(one["factored"] and one["cofactor_probable_prime"] for one in job["numbers"])
    server.audit()


def test_all_the_curves_run_on_the_odd_part_and_a_prime_stops_no_other(server):
    job = post(server, M127, 8051, 2 * M89, 4 * 53 * HARD, curves=2)
    worker = Worker(server)
    batch = worker.take()
    assert curves_of(batch) == [(53 * HARD, 100), (53 * HARD, 101)]
    worker.send(batch)
    shown = ended(server, job)
    assert parts_of(shown["numbers"][3]) == ({2: 2, 53: 1}, HARD) and shown["count"] == "2"
    assert residues(server, job) == true_residues(HARD, (100, 101))
    server.audit()


def test_a_small_composite_that_a_curve_finds_is_split_with_no_other(server):
    job = post(server, SOFT, curves=1)
    worker = Worker(server)
    worker.send(worker.take(), [{"factor": f"{P * Q:x}", "x": "1"}])
    assert parts_of(ended(server, job)["numbers"][0]) == ({P: 1, Q: 1}, M61)


def test_stage_2_goes_only_to_workers_that_have_it_and_shares_no_batch(server):
    job = post(server, HARD, b2="2e4", curves=3)
    post(server, HARD, b2=30000, curves=2)
    post(server, HARD, curves=1)
    mining = server.lease("other/gpu0")["job"]
    for name, version in ("old/gpu0", None), ("newer/gpu0", 2):
        worker = Worker(server, name)
        while batch := worker.take(stage2=version):
            assert "b2" not in batch
            worker.send(batch)
        assert worker.offer(["qpow", "ecm"])["job"] == mining
    until(lambda: [row["decline_count"] for row in server.list_all("jobs")] == [0, 2, 2])
    assert all("stage 2" in one["reason"] for one in server.job(job)["declined"])

    batches = [Worker(server).take(stage2=1) for _ in range(2)]
    assert [(batch["b2"], len(sigmas_of(batch))) for batch in batches] == [(20000, 3), (30000, 2)]
    assert server.job(job)["b2"] == 20000


def test_digits_with_a_stage_2_choose_curves_for_those_bounds(server):
    auto, low, high = (
        server.job(post(server, HARD, digits=25, curves=None, **bounds))
        for bounds in (
            {"b1": None, "b2": "auto"},
            {"b1": 50000, "b2": "1e6"},
            {"b1": 50000, "b2": "1e8"},
        )
    )
    assert 10 * auto["b1"] < auto["b2"] and 100 < auto["curves"] < 3000
    assert high["curves"] < 274 < low["curves"]  # GMP-ECM's count is for B2 = 1.3e7.


def test_the_factors_of_stage_2_are_checked_stored_and_audited(start):
    server = start()
    job = post(server, SOFT * M89, b2=20000, curves=3)
    batch = Worker(server).take(stage2=1)
    server.kill()

    server = start()
    worker = Worker(server)
    bad = [{"factor": f"{P:x}", "x": "1", "factor2": f"{P:x}"}]
    status, reply = worker.call("results", batch=batch["batch"], first=0, results=bad)
    assert status == 400 and "factor2 that does not divide" in reply["error"]["message"]
    both = {"factor": f"{P:x}", "x": "1", "factor2": f"{Q:x}"}
    worker.send(batch, [both, {"x": "2", "factor2": f"{SOFT * M89:x}"}, {"x": "3"}])
    shown = ended(server, job)
    assert parts_of(shown["numbers"][0]) == ({P: 1, Q: 1}, M61 * M89)
    assert shown["numbers"][0]["found_whole"] == 1
    first = server.get(f"/v1/jobs/{job}?limit=1")
    paged = first["factors"] + server.get(f"/v1/jobs/{job}?cursor={first['next']}")["factors"]
    assert [(int(f["factor"]), f["sigma"], f["stage"]) for f in paged] == [(P, 100, 1), (Q, 100, 2)]
    assert [x for _, _, x in residues(server, job)] == [1, 2, 3]
    server.audit()
    server.stop()
    server.sql("UPDATE ecm_curves SET factor2 = NULL WHERE sigma = 100")
    assert "damaged curve, of sigma 100" in server.audit(status=1).stdout


def test_a_worker_that_misses_a_factor_of_stage_2_is_found_out(start):
    server = start(100)
    number, factor = 1127466919330775078950372218664453440521896977457, 60718675240107991
    job = post(server, number, b1=2000, b2=200000, curves=1, first_sigma=1078)
    right, wrong = Worker(server, "right/gpu0"), Worker(server, "wrong/gpu0")
    good, bad = right.take(stage2=1), wrong.take(stage2=1)
    right.send(good, [solve(good)[0] | {"factor2": f"{factor:x}"}])
    wrong.send(bad)
    assert [one["worker"] for one in ended(server, job)["wrong_workers"]] == [wrong.name]


@pytest.mark.skipif(bool(sanitizers()), reason="sanitizers map far more memory than the limit")
def test_a_dispute_at_a_huge_b1_leaves_a_small_server_serving(start):
    def start_small():
        return start(100, wrapper=["prlimit", f"--data={130 * 2**20}", f"--stack={2**20}"])

    def recheck_runs_a_while():
        began = cpu_seconds([server.process.pid])
        until(lambda: cpu_seconds([server.process.pid]) > began + 0.5)
        assert server.job(job)["state"] == "running" and server.megabytes("VmHWM") < 65

    server = start_small()
    job = post(server, HARD, curves=1, b1="85e7", b2="auto")
    workers = [Worker(server, name) for name in ("one/gpu0", "other/gpu0")]
    batches = [worker.take(stage2=1) for worker in workers]
    for worker, batch, x in zip(workers, batches, "12", strict=True):
        worker.send(batch, [{"x": x}])
    server.logged("differ on sigma 100")
    recheck_runs_a_while()
    server.stop()
    server = start_small()
    recheck_runs_a_while()


def test_a_decline_is_shown_and_keeps_only_such_curves_from_only_that_worker(server):
    wide = M127 * M521
    job = post(server, wide, HARD, curves=2, priority=1)
    lower = post(server, wide, curves=2, b1=300)
    small, large = Worker(server, "small/gpu0"), Worker(server, "large/gpu0")
    batch = small.take()
    for reason in "x" * 200, "two\nlines", "\x1b[2J":
        assert small.call("progress", batch=batch["batch"], release=True, declined=reason)[0] == 400
    assert small.progress(batch, release=True, declined="it needs 9 GB") == "unwanted"
    server.logged("small/gpu0 declines curves of 2048 bits at B1 = 200 and B2 = 0: it needs 9 GB")
    later = post(server, wide, curves=2)

    small.run()
    assert ended(server, lower)["declined"] == []
    assert "job" in small.offer(["qpow", "ecm"])
    declined = [{"worker": small.name, "reason": "it needs 9 GB"}]
    for one, searched in (job, "2"), (later, "0"):
        shown = server.job(one)
        assert (shown["state"], shown["searched"], shown["declined"]) == (
            "running",
            searched,
            declined,
        )
    large.run()
    assert ended(server, job)["declined"] == declined


def test_a_worker_that_is_paused_and_resumed_is_offered_what_it_declined(server):
    job = post(server, HARD)
    worker = Worker(server)
    worker.progress(worker.take(), release=True, declined="no memory")
    assert worker.take() is None
    control(server, worker, "paused")
    control(server, worker, "running")
    worker.run()
    assert ended(server, job)["declined"] == []


def test_a_batch_that_lapsed_hours_ago_is_taken_up_again_after_a_restart(clock, start):
    server = start(0, 200)
    job = post(server, HARD, b2=20000)
    batch = Worker(server).take(stage2=1)
    assert Worker(server).progress(batch, done=0.5) == "carry_on"
    for restarts in False, True:
        clock.advance(5 * 3600)
        assert Worker(server, "other/gpu0").offer(wait_seconds=60) == {"idle": "factoring"}
        if restarts:
            server.stop()
            server = start(0, 200)
        assert Worker(server).progress(batch, done=0.4) == "carry_on"
        assert Worker(server, "other/gpu0").take(stage2=1, curves=1) is None
    assert Worker(server).send(batch) == ("unwanted", 10)
    ended(server, job)
