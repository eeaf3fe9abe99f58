"""The roots that statements carry, and the proofs of shares."""

import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
import rpx
from accounts import EASY, Account, open_old
from harness import BIN, run, until


def root_of(server, block):
    """Waits for a statement's root. Returns it and the number of leaves."""
    parts = until(
        lambda: (rows := server.list_all("payouts", f"block={block}"))[0]["root"] and rows
    )
    [answer] = {(part["root"], part["leaves"]) for part in parts}
    return answer


def proof_of(server, share, block):
    [proof] = server.get(f"/v1/proofs/{share}?block={block}")["proofs"]
    return proof


def leaf_of(entry):
    """As docs/pool/proofs.md has it."""
    time = (datetime.fromisoformat(entry["time"]) - datetime.fromtimestamp(0, UTC)) // timedelta(
        microseconds=1
    )
    numbers = [entry["block"], entry["share"], time, entry["difficulty"], entry["work"]]
    strings = [
        entry["algo"].encode(), bytes.fromhex(entry["template"]), bytes.fromhex(entry["nonce"]),
        entry["account"].encode(), entry["worker"].encode(),
    ]  # fmt: skip
    record = b"\1" + b"".join(int(number).to_bytes(8, "big") for number in numbers)
    record += b"".join(bytes([len(string)]) + string for string in strings)
    groups = [record[at : at + 7].ljust(7, b"\0") for at in range(0, len(record), 7)]
    return rpx.leaf([int.from_bytes(group, "big") for group in groups])


def verify(tmp_path, proof, *flags, status=0):
    path = tmp_path / "proof.json"
    path.write_bytes(proof if isinstance(proof, bytes) else json.dumps(proof).encode())
    return run("adit", "verify", path, "--server", "http://127.0.0.1:1", *flags, status=status)


@pytest.mark.parametrize("count", [1, 5, 256, 513])
def test_the_root_is_that_of_the_documented_tree(farm, tmp_path, count):
    server = farm.server(*EASY, "--scheme", "proportional")
    if count > 1:
        Account(server, "alice").mine(count // 2)
    Account(server, "b" * 56).mine(count - count // 2, block=True)
    [block] = server.list_all("blocks")
    common = {"block": 1, "work": 1, "template": block["template"]}
    root = rpx.root([leaf_of(share | common) for share in server.list_all("shares")]).hex()
    assert root_of(server, 1) == (root, count)
    for share in {1, 2, 256, 257, 258, count} & set(range(count + 1)):
        proof = proof_of(server, share, 1)
        assert (int(proof["leaf"]), len(proof["path"])) == (count - share, (count - 1).bit_length())
        verify(tmp_path, proof, "--root", root.upper())
    server.audit()


def test_proofs_add_up_to_each_statement_that_pays_for_them(farm):
    server = farm.server("--devnet-difficulty", 50, "--share-difficulty", 8)
    alice = Account(server, "alice")
    for template in "01", "02":
        alice.mine(3)
        server.post_job(10**12, template=template * 32)
        Account(server, "poster").mine(1)
        server.adit("jobs", "cancel", server.list_all("jobs")[0]["job"])
        Account(server, "bob").mine(6, block=True)
    counted = {}
    for share in server.list_all("shares"):
        for proof in server.get(f"/v1/proofs/{share['share']}")["proofs"]:
            assert share.items() & proof.items() >= {
                ("nonce", share["nonce"]),
                ("time", share["time"]),
            }
            key = proof["block"], proof["account"]
            counted[key] = counted.get(key, 0) + int(proof["work"])
    # The second window of 100 takes half of its thirteenth share.
    assert counted == {("1", "alice"): 24, ("1", "bob"): 48, ("2", "alice"): 24, ("2", "bob"): 76}
    assert counted == {
        (p["block"], p["account"]): int(p["work"]) for p in server.list_all("payouts")
    }


def test_a_solo_statement_has_the_blocks_own_share_and_a_correction_keeps_the_root(farm):
    server = farm.server(*EASY, "--scheme", "solo")
    Account(server, "alice").mine(4, block=True)
    before = root_of(server, 1)
    assert before == (leaf_of(proof_of(server, 4, 1)).hex(), 1)
    assert server.get("/v1/proofs/3") == {"proofs": [], "unproved": [], "next": None}
    server.expect(200, "PATCH", "/v1/blocks/1", {"reward": "7"})
    assert root_of(server, 1) == before


def test_verify_refuses_every_change(farm, tmp_path):
    server = farm.server(*EASY)
    Account(server, "alice").mine(6, block=True)
    proof = proof_of(server, 3, 1)
    server.stop()
    other, twin = "00" * 31 + "01", f"{rpx.P:016x}" + "00" * 24
    for change in [
        {"block": "2"}, {"share": "4"}, {"time": "2026-01-01T00:00:00Z"}, {"difficulty": "2"},
        {"work": "2"}, {"template": other}, {"nonce": other * 2}, {"account": "alic"},
        {"worker": "w"}, {"leaf": "2"}, {"root": other}, {"path": proof["path"][::-1]},
        {"path": proof["path"][:2]}, {"path": [*proof["path"], other]},
        {"account": proof["account"] + proof["worker"][0], "worker": proof["worker"][1:]},
    ]:  # fmt: skip
        assert "do not lead to its root" in verify(tmp_path, proof | change, status=1).stderr
    # Each of these proofs has a valid Merkle path.
    unearned = proof | {"difficulty": str(2**60), "path": [], "leaf": "0"}
    inflated = proof | {"work": "2", "path": [], "leaf": "0"}
    both = [proof, proof | {"share": "4", "account": "bob"}]
    leaves = [leaf_of(entry) for entry in both]
    twice = [
        entry | {"leaf": str(i), "path": [leaves[1 - i].hex()], "root": rpx.root(leaves).hex()}
        for i, entry in enumerate(both)
    ]
    verify(tmp_path, {"proofs": [twice[0], twice[0], proof]})
    for bad, words in [
        ({"proofs": twice}, "are the same share"),
        (proof | {"leaf": str(int(proof["leaf"]) + 8)}, "leaf must be"),
        (proof | {"path": [twin] * 3}, "p or more"),
        (proof | {"root": twin}, "p or more"),
        (proof | {"path": [other] * 64}, "at most 63"),
        (proof | {"path": [1]}, "path must be"),
        (proof | {"nonce": None}, "nonce"),
        (unearned | {"root": leaf_of(unearned).hex()}, "does not meet its difficulty"),
        (inflated | {"root": leaf_of(inflated).hex()}, "more work"),
        ({"proofs": [proof, proof | {"leaf": "0"}]}, "proof 2 is wrong"),
        ({"proofs": []}, "no proof in it"),
        (b"", "is no proof"),
    ]:
        assert words in verify(tmp_path, bad, status=1).stderr
    assert (
        "no proof is under that root" in verify(tmp_path, proof, "--root", other, status=1).stderr
    )
    saved = (
        b"\xef\xbb\xbf" + json.dumps(proof, indent=2, sort_keys=True).replace("\n", "\r\n").encode()
    )
    assert verify(tmp_path, saved).stdout == verify(tmp_path, proof).stdout


def test_adit_proof_gathers_every_statement(farm):
    server = farm.server(*EASY)
    alice = Account(server, "alice")
    for _ in range(23):
        alice.mine(1, block=True)
    assert server.get("/v1/proofs/1")["next"] == "4"
    printed = server.adit("proof", 1).stdout
    assert [int(proof["block"]) for proof in json.loads(printed)["proofs"]] == [*range(23, 0, -1)]
    command = [BIN / "adit", "verify", "-", "--json", "--root", root_of(server, 7)[0]]
    checked = subprocess.run(command, input=printed, capture_output=True, text=True, check=True)
    assert checked.stdout == server.adit("proof", 1, "--block", 7).stdout
    assert "no statement" in server.adit("proof", 23, "--block", 1, status=1).stderr
    assert "no share has that id" in server.adit("proof", 24, status=1).stderr
    server.expect(404, "GET", "/v1/proofs/first")
    server.expect(403, "GET", "/v1/proofs/1", token=alice.token)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE blocks SET root = zeroblob(32)",
        "UPDATE blocks SET root = NULL",
        "UPDATE blocks SET leaves = 299",
        "UPDATE branches SET node = zeroblob(32) WHERE level = 0 AND place = 1",
        "UPDATE branches SET counted = '300' WHERE level = 0 AND place = 1",
        "UPDATE shares SET time = time + 1 WHERE id = 7",
        "UPDATE workers SET name = 'other'",
    ],
)
def test_an_audit_works_the_root_out_again(farm, damage):
    server = farm.server(*EASY, "--scheme", "proportional")
    Account(server, "alice").mine(300, block=True)
    root_of(server, 1)
    server.stop()
    server.sql(damage)
    assert "the root of block 1 does not follow" in server.audit(status=1).stdout


def test_a_proof_that_would_be_wrong_is_not_given(farm):
    server = farm.server(*EASY)
    Account(server, "alice").mine(3, block=True)
    server.sql("UPDATE shares SET time = time + 1 WHERE id = 1")
    assert "run an audit" in server.expect(503, "GET", "/v1/proofs/2")["error"]["message"]


def test_a_tree_grows_on_after_a_kill_and_outlasts_its_shares(clock, farm, tmp_path):
    server = farm.server(*EASY, "--scheme", "proportional")
    Account(server, "alice").mine(900, block=True)
    whole, proof = root_of(server, 1), proof_of(server, 900, 1)
    server.kill()
    # This is what a kill after the first subtree leaves. Retention must wait for the root.
    server.sql(
        "UPDATE blocks SET root = NULL, leaves = NULL;"
        "DELETE FROM branches WHERE level OR place > 1;"
        "UPDATE branches SET node = NULL WHERE place = 1"
    )
    assert "no root to check yet: 1" in server.audit().stderr
    server = farm.server(*EASY, "--keep-days", 0.00005, "--scheme", "proportional")
    assert root_of(server, 1) == whole

    clock.advance_until(lambda: len(server.list_all("shares")) == 1, step=1)
    server.expect(404, "GET", "/v1/proofs/899")
    assert server.get("/v1/proofs/900")["unproved"] == [{"block": "1", "cause": "past_keeping"}]
    assert "past keeping" in server.adit("proof", 900, status=1).stderr
    server.stop()
    server = farm.server(*EASY)
    Account(server, "bob").mine(1)
    server.stop()
    server = farm.server(*EASY, "--keep-days", 0.00005, "--scheme", "proportional")
    clock.advance_until(lambda: server.sql("SELECT count(*) FROM branches") == [(0,)], step=1)
    assert root_of(server, 1) == whole
    verify(tmp_path, proof, "--root", whole[0])
    server.audit()


def test_a_database_of_format_3_opens_whole_and_gains_the_roots_that_it_can(farm, tmp_path):
    """Some of the first statement's shares had gone by then."""
    server, before = open_old(farm, 3, *EASY, "--keep-days", "forever")
    root, leaves = root_of(server, 2)
    for name, rows in before.items():
        for old, new in zip(rows, server.list_all(name), strict=True):
            assert old.items() <= new.items()
    assert leaves == 5
    verify(tmp_path, proof_of(server, 6, 2), "--root", root)
    server.expect(200, "PATCH", "/v1/blocks/1", {"reward": "7"})
    assert server.list_all("payouts", "block=1")[0]["root"] is None
    server.audit()
