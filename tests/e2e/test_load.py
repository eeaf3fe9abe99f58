"""Claims under load, and the tools that measure them."""

import collections
import contextlib
import http.client
import json
import subprocess
import sys

import pytest
from crashes import survive
from harness import ROOT, blocks_in, can_isolate, node_section, sanitizers, until
from load_tool import load, start_echo


def test_every_claim_of_many_connections_is_counted_once(steady):
    server = steady()
    result = load(server, "--connections", 20, "--claims", 3, "--seconds", 0.5)
    answered = 3 * (result["requests"] - result["unavailable"])
    assert result["claims"]["accepted"] == sum(result["claims"].values()) == answered > 0
    assert server.get("/v1/pool")["shares"]["accepted"] == answered
    workers = server.list_all("workers")
    assert {row["name"] for row in workers} == {f"load{n // 8}/gpu{n % 8}" for n in range(20)}
    assert sum(row["shares"]["accepted"] for row in workers) == answered


def test_the_load_tool_keeps_its_pace_and_tells_statuses_apart(steady):
    server = steady("--lease-nonces", 2)
    result = load(server, "--connections", 1, "--claims", 3, "--seconds", 0.5, "--pace", 10)
    assert 1 <= result["requests"] <= 5
    counts = {status: count for status, count in result["claims"].items() if count}
    assert counts == {"accepted": 2, "out_of_range": 3 * result["requests"] - 2}


def test_the_load_tool_refuses_a_pool_where_its_claims_would_not_be_shares(farm):
    assert "--share-difficulty 1" in load(farm.server("--share-difficulty", 9), status=1)


def test_the_echo_answers_the_same_claims_and_the_pool_gets_none(farm, steady):
    server = steady()
    result = load(server, "--echo", start_echo(farm), "--claims", 32, "--seconds", 0.2)
    assert result["claims"]["accepted"] == 32 * result["requests"] > 0
    assert server.get("/v1/pool")["shares"]["accepted"] == 0


def test_kills_under_load_lose_no_share_credit_none_twice_and_repeat_no_range(farm):
    counts = survive(farm, kills=6, worker_count=4, seed=1)
    assert counts["shares"] and counts["mining leases"]


def test_overload_gets_503_in_bounded_memory_and_a_block_still_gets_through(farm, node):
    """The server's syncs are made to hang, so that claims can only pile up."""
    server = farm.pool(node_section(node), "--share-difficulty", 1)
    lease = server.lease_of(node)
    blocks = blocks_in(lease, 50)
    block = {"lease": lease["lease"], "offsets": blocks[:1]}
    flood = {"lease": "unknown", "offsets": [0] * 1024}
    hang = "inject=fsync,fdatasync:delay_enter=600s"
    tracer = farm.start(
        ["strace", "-f", "-e", "fsync,fdatasync", "-e", hang, "-p", server.process.pid]
    )
    tracer.logged("attached")

    def send(body):
        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        headers = {"Authorization": f"Bearer {server.worker_token}"}
        connection.request("POST", "/v1/claims", json.dumps(body), headers)
        return connection

    held = [send(flood) for _ in range(600)]
    until(lambda: server.request("GET", "/v1/jobs/j1?wait_seconds=1")[0] == 503)
    full = server.megabytes("RssAnon")
    for body in [flood] * 600 + [block]:
        with contextlib.closing(send(body)) as connection:
            refusal = connection.getresponse()
            assert (refusal.status, refusal.getheader("Retry-After")) == (503, "1")
    assert server.get("/v1/pool")["disk_trouble"] == "the disk is behind"
    if not sanitizers():  # Sanitizers hold on to freed memory.
        assert server.megabytes("RssAnon") < full + 5 < 100
    until(lambda: node.imported)

    tracer.kill()
    statuses = collections.Counter(connection.getresponse().status for connection in held)
    assert set(statuses) == {200, 503}
    until(lambda: server.request("POST", "/v1/claims", block)[0] == 200)
    server.block_reaches("confirmed")
    assert server.get("/v1/pool")["shares"]["unknown_lease"] == 1024 * statuses[200]


@pytest.mark.slow
def test_two_hundred_workers_ride_out_a_restart():
    soak = [sys.executable, ROOT / "tests/bench/soak.py", "--minutes=0.4", "--restarts=1"]
    result = subprocess.run(soak, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.slow
def test_hosts_on_a_network_lose_nothing_through_partitions_restarts_and_a_restore():
    if not can_isolate():
        pytest.skip("this system allows no network namespaces")
    small = ["--hosts=5", "--seconds=1", "--partition-seconds=2"]
    hosts = [sys.executable, ROOT / "tests/bench/hosts.py", *small]
    result = subprocess.run(hosts, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
