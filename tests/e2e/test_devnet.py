"""The devnet's chain, checked from outside."""

import hmac
import sqlite3

from harness import run, solve, target_hex, until


def mine_block(server):
    lease = server.lease()
    height = server.get("/v1/pool")["upstream"]["height"]
    offset = solve({**lease, "target": target_hex(50)}, 2000)[0]
    assert server.claim(lease, [offset]) == ["accepted"]
    assert server.get("/v1/pool")["upstream"]["height"] == height + 1


def test_the_chain_is_real_and_outlives_its_server(farm):
    for _ in range(2):
        server = farm.server("--devnet-difficulty", 50, "--share-difficulty", 2)
        mine_block(server)
        mine_block(server)
        blocks = server.list_all("blocks", "limit=3")[::-1]
        server.kill()

    stored = sqlite3.connect(server.data / "adit.db")
    (identity,) = stored.execute("SELECT identity FROM pool").fetchone()
    stored.close()
    assert [block["height"] for block in blocks] == [1, 2, 3, 4]
    parent = bytes(64)
    for block in blocks:
        header = b"Adit devnet: these blocks are worthless\0" + block["height"].to_bytes(8) + parent
        assert block["template"] == hmac.new(identity, header + b"\1", "sha256").hexdigest()
        flags = ["--template", block["template"], "--nonce", block["nonce"]]
        assert run("adit-worker", "hash", "--algo", "qpow", *flags).stdout.strip() == block["hash"]
        assert block["hash"] < target_hex(50)
        assert (block["worthless"], block["state"]) == (True, "final")
        parent = bytes.fromhex(block["hash"])


def test_a_share_below_the_chains_difficulty_is_no_block(steady):
    server = steady()
    assert server.claim(server.lease(), range(100)) == ["accepted"] * 100
    assert server.list_all("blocks") == []


def test_the_difficulty_follows_the_farm_within_one_job(farm):
    server = farm.server()

    def difficulty():
        return int(server.get("/v1/pool")["upstream"]["difficulty"])

    job = server.lease("cpu", speeds={"qpow": 1e5})["job"]
    until(lambda: difficulty() == 12 * 10**5)
    for number in range(100):
        server.lease(f"farm/gpu{number}", speeds={"qpow": 1e9})
    until(lambda: difficulty() > 0.8 * 12 * 10**11)
    assert difficulty() <= 12 * (10**11 + 10**5)
    assert server.lease()["job"] == job


def test_a_mining_lease_is_honoured_after_a_crash(steady):
    server = steady("--grace-seconds", 0)
    lease = server.lease()
    assert server.claim(lease, [0]) == ["accepted"]
    server.kill()
    server = steady("--grace-seconds", 0)
    assert server.work(after_job=lease["job"]) == (204, None)
    assert server.claim(lease, [0, 1]) == ["duplicate", "accepted"]
