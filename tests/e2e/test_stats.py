"""The read routes, over a farm of known history."""

import contextlib
import sqlite3
import time
from datetime import datetime

import openapi_spec_validator
import pytest
from pytest import approx

SPEEDS = {"a/gpu0": 3, "a/gpu1": 2, "b/gpu0": 1}  # Shares a second, at difficulty 1.


@pytest.fixture
def server(steady):
    """The workers joined 1,000 s ago, and their shares and reports are 100 s old."""
    server = steady()
    for name, speed in SPEEDS.items():
        server.claim(server.lease(name), range(300 * speed))
        report(server, name, hashes=600 * speed, elapsed_seconds=600, busy_seconds=200 * speed)
    server.stop()
    with contextlib.closing(sqlite3.connect(server.data / "adit.db")) as stored:
        stored.executescript(
            "UPDATE workers SET first_seen = first_seen - 1000e6;"
            "UPDATE jobs SET created = created - 1000e6;"
            "UPDATE shares SET time = time - 100e6; UPDATE samples SET time = time - 100e6;"
            "DELETE FROM rollups; UPDATE pool SET rolled_share = 0, rolled_sample = 0"
        )
    return steady()


def report(server, worker, run="first", **counters):
    body = {"worker": worker, "run": run, "algo": "qpow", **counters}
    server.expect(204, "POST", "/v1/reports", body, server.worker_token)


def test_every_route_gives_the_same_rate_and_workers_sum_to_hosts_and_pool(server):
    workers = {worker["name"]: worker for worker in server.list_all("workers", "limit=2")}
    for name, speed in SPEEDS.items():
        worker = workers[name]
        assert (worker["hashrate"], worker["reported_hashrate"]) == approx((speed / 2, speed))
        assert worker["duty_cycle"] == approx(speed / 3)
        assert worker["shares"]["accepted"] == 300 * speed

    pool = server.get("/v1/pool")
    assert (pool["hashrate"], pool["reported_hashrate"], pool["duty_cycle"]) == approx(
        (3, 6, 2 / 3)
    )
    assert pool["hashrate_interval"] == approx({"low": 2.863, "high": 3.142}, abs=0.001)

    now = int(time.time())
    for who, rate in [
        ("", 3),
        ("host=a", 2.5),
        ("worker=b/gpu0", 0.5),
        ("account=default", 3),
        ("host=z", 0),
    ]:
        (point,) = server.get(f"/v1/hashrate?from={now - 600}&to={now}&step=600&{who}")["points"]
        assert (point["hashrate"], point["reported_hashrate"]) == approx((rate, 2 * rate))


def test_a_series_has_every_step_and_every_share(server):
    series = server.get("/v1/hashrate")
    points = series["points"]
    assert (series["step_seconds"], len(points)) == (60, 60)
    assert sum(point["shares"] for point in points) == 1800
    assert sum(60 * point["hashrate"] for point in points) == approx(1800)
    assert points[0]["hashrate_interval"] == {"low": 0, "high": None}
    assert server.get("/v1/pool?window=50")["hashrate"] == 0
    assert len(server.get("/v1/hashrate?from=2001-01-01")["points"]) in range(180, 361)


def test_shares_are_filtered_and_paged_without_loss(server):
    shares = server.list_all("shares", "limit=333")
    assert len({share["nonce"] for share in shares}) == len(shares) == 1800
    assert [share["time"] for share in shares] == sorted(
        (share["time"] for share in shares), reverse=True
    )
    for query, count in [("host=a", 1500), ("worker=a/gpu1", 600), ("account=nobody", 0),
                         (f"job={shares[0]['job']}&algo=qpow", 1800), ("job=j1", 0)]:  # fmt: skip
        assert len(server.list_all("shares", f"limit=700&{query}")) == count

    latest = shares[0]["time"]
    assert abs(datetime.fromisoformat(latest).timestamp() + 100 - time.time()) < 90
    assert len(server.list_all("shares", f"from={latest}")) == 300
    assert len(server.list_all("shares", f"limit=999&to={latest}")) == 1500


def test_a_report_counts_once_and_a_new_run_starts_from_zero(steady):
    server = steady()
    early = {"hashes": "1000", "elapsed_seconds": 10, "busy_seconds": 10}
    late = {"hashes": "2000", "elapsed_seconds": 30, "busy_seconds": 20}
    for counters in (early, early, late, late, early):
        report(
            server, "w", **counters, idle_seconds={"server_away": counters["elapsed_seconds"] - 10}
        )
    report(server, "w", "second", **early, device="Card")
    (worker,) = server.list_all("workers")
    assert (worker["reported_hashrate"], worker["duty_cycle"]) == approx((3000 / 40, 30 / 40))
    assert (worker["idle"]["server_away"], worker["device"]) == (0.5, "Card")

    body = {"worker": "w", "run": "r", "algo": "qpow", **early, "busy_seconds": 11}
    assert "busy_seconds" in server.expect(400, "POST", "/v1/reports", body)["error"]["message"]


def test_the_api_describes_itself(farm):
    openapi_spec_validator.validate(farm.server().expect(200, "GET", "/openapi.json", token=""))
