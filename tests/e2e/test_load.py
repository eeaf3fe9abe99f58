"""Claims under load, and the tools that measure them."""

from bench.coordinator import load, start_echo
from bench.kills import survive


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
