"""What "accepted" promises, and the data folder."""

import contextlib
import os
import random
import re
import resource
import shutil
import signal
import socket
import sqlite3
import stat
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from accounts import EASY, open_old
from harness import BIN, STEADY, TEMPLATE, nonce_at, run, until


def test_no_answer_leaves_before_its_sync(steady, tmp_path):
    """A kill cannot show this, as the kernel keeps what was not synced. A trace can."""
    trace = tmp_path / "trace"
    calls = "trace=pwrite64,fsync,fdatasync,recvfrom,sendto,sendmsg,writev"
    slow_sync = "inject=fsync,fdatasync:delay_enter=100ms"
    server = steady(
        wrapper=["strace", "-f", "-s", 5000, "-o", trace, "-e", calls, "-e", slow_sync],
        env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"},
    )
    lease = server.lease()
    assert server.claim(lease, [0]) == ["accepted"]
    offset = int.from_bytes(b"QZQ")  # The share stores it, as it differs from the first nonce.
    with ThreadPoolExecutor(2) as threads:
        answers = sorted(threads.map(lambda _: server.claim(lease, [offset])[0], range(2)))
    assert answers == ["accepted", "duplicate"]
    os.kill(server.children()[0], 15)
    assert server.process.wait(60) == 0

    text = trace.read_text()
    claimed = text.index(str(offset) + '\\"]')
    written = claimed + re.search(r"pwrite64.*QZQ", text[claimed:]).start()
    synced = written + re.search(r"f(data)?sync.*= 0", text[written:]).end()
    for status in answers:
        assert text.index(f'status\\":\\"{status}', claimed) > synced


def test_a_full_disk_refuses_claims_and_recovers(steady):
    server = steady()
    lease = server.lease()
    assert server.claim(lease, [0]) == ["accepted"]
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    body = {"lease": lease["lease"], "offsets": ["1", "2"]}
    for _ in range(2):
        error = server.expect(503, "POST", "/v1/claims", body)["error"]
        assert "cannot write to the database" in error["message"]
    assert server.get("/v1/pool")["shares"]["accepted"] == 1

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    until(lambda: server.request("POST", "/v1/claims", body)[0] == 200)
    assert len(server.list_all("shares")) == server.get("/v1/pool")["shares"]["accepted"] == 3


@pytest.mark.parametrize(("fails", "status"), [("before", 202), ("during", 201)])
def test_a_job_that_runs_has_its_id_told_though_the_disk_fails(steady, fails, status):
    server = steady()
    body = {"algo": "qpow", "template": TEMPLATE, "difficulty": str(10**30)}
    with contextlib.closing(sqlite3.connect(server.data / "adit.db")) as stored:
        if fails == "before":
            stored.execute("BEGIN IMMEDIATE")
        with ThreadPoolExecutor(1) as threads:
            posted = threads.submit(server.expect, status, "POST", "/v1/jobs?wait_seconds=3", body)
            if fails == "during":
                until(lambda: server.list_all("jobs"))
                stored.execute("BEGIN IMMEDIATE")
            job = posted.result()["job"]
    assert [one["job"] for one in until(lambda: server.list_all("jobs"))] == [job]


@pytest.mark.parametrize("call", ["pwrite64", "fdatasync"])
def test_an_io_error_acknowledges_nothing_and_passes(farm, steady, call):
    server = steady()
    lease = server.lease()
    assert server.claim(lease, [0]) == ["accepted"]
    failing = ["-e", call, "-e", f"inject={call}:error=EIO"]
    tracer = farm.start(["strace", "-f", *failing, "-p", server.process.pid])
    tracer.logged("attached")
    body = {"lease": lease["lease"], "offsets": ["0", "1"]}
    for _ in range(2):
        assert "I/O error" in server.expect(503, "POST", "/v1/claims", body)["error"]["message"]
    assert "I/O error" in server.adit("status").stdout

    tracer.kill()
    until(lambda: server.request("POST", "/v1/claims", body)[0] == 200)
    assert server.get("/v1/pool")["disk_trouble"] is None
    server.kill()
    server.audit()
    assert len(steady().list_all("shares")) == 2


def test_a_share_earns_once_whether_it_comes_alone_or_with_many(steady):
    """They are stored in two ways, and a kill finds some that have not yet been moved."""
    seeded, stored = random.Random(6), []
    server = steady()
    lease = server.lease()
    for turn in range(300):
        offsets = [seeded.randrange(2000) for _ in range(seeded.choice([1, 1, 1, 2, 7, 8, 30]))]
        for offset, status in zip(offsets, server.claim(lease, offsets), strict=True):
            assert status == ("duplicate" if offset in stored else "accepted")
            stored += [offset] * (status == "accepted")
        if turn % 50 == 49:
            server.kill()
            server = steady()
    shares = server.list_all("shares", "limit=10000")[::-1]
    assert [share["nonce"] for share in shares] == [nonce_at(lease, offset) for offset in stored]


def test_the_first_start_writes_private_tokens_that_last(farm):
    server = farm.server()
    for name in ("admin.token", "worker.token", "adit.db"):
        assert stat.S_IMODE((server.data / name).stat().st_mode) == 0o600
    server.stop()
    again = farm.server()
    assert again.admin_token == server.admin_token != server.worker_token
    assert server.admin_token not in server.log() and server.worker_token not in server.log()


def failure_to_start(data, listen="127.0.0.1:0"):
    return run("adit-server", "--data", data, "--listen", listen, status=1).stderr


def test_a_folder_in_use_is_refused(farm):
    server = farm.server()
    assert "another adit-server is using it" in failure_to_start(server.data)
    server.lease()


def test_a_port_in_use_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert f"{address}: Address already in use" in failure_to_start(tmp_path, address)


def test_an_unwritable_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    assert "Not a directory" in failure_to_start(tmp_path / "file" / "data")

    with tempfile.TemporaryDirectory() as folder:
        program = shutil.copy(BIN / "adit-server", folder)
        Path(folder).chmod(0o555)
        nobody = {"user": 65534} if os.getuid() == 0 else {}
        result = subprocess.run(
            [program, "--data", folder], capture_output=True, text=True, **nobody
        )
    assert result.returncode == 1
    assert f"cannot write in the data folder {folder}: Permission denied" in result.stderr


def test_a_database_that_is_not_ours_to_open_is_left_untouched(farm):
    server = farm.server()
    server.stop()
    path = server.data / "adit.db"

    def assert_refused(cause):
        before = path.read_bytes()
        assert cause in failure_to_start(server.data)
        assert path.read_bytes() == before

    for change, cause in [
        ("user_version = 999", "a newer Adit"),
        ("application_id = 1", "not an Adit"),
    ]:
        with contextlib.closing(sqlite3.connect(path)) as stored:
            stored.execute(f"PRAGMA {change}")
        assert_refused(cause)
    path.write_bytes(b"not a database at all" * 100)
    assert_refused("not a database")


def test_a_database_of_format_5_opens_whole_and_its_factoring_goes_on(farm):
    """The files hold what the server of that format stored, and what its routes then answered."""
    server, before = open_old(farm, 5, *EASY, "--keep-days", "forever")
    for name, rows in before["lists"].items():
        for old, new in zip(rows, server.list_all(name), strict=True):
            assert old.items() <= new.items()
    assert server.get("/v1/proofs/2")["proofs"] == before["proofs"]["proofs"] != []
    factored = before["factored"]
    factored["factors"] = [factor | {"stage": 1} for factor in factored["factors"]]
    assert factored["factors"] and factored.items() <= server.job(factored["job"]).items()
    assert server.text(f"/v1/jobs/{factored['job']}/residues") == before["residues"] != ""

    assert server.expect(200, "POST", "/v1/ecm/results", before["results"])["stored"] == 2
    assert server.job(before["running"], wait=60)["state"] == "done"
    server.audit()


def test_a_pool_from_before_retention_prunes_nothing_until_it_is_told_to(farm):
    flags = [*STEADY, "--scheme", "solo"]  # Under solo, no block to come needs the old shares.
    server, before = open_old(farm, 1, *flags)
    server.stop()
    server.sql(f"UPDATE shares SET time = time - {3650 * 86400 * 10**6}")
    old_shares = f"SELECT count(*) FROM shares WHERE id <= {len(before['shares'])}"

    def assert_all_are_kept(server):
        # Only periodic maintenance rolls these up, and its first round would also prune.
        lease = server.lease()
        rolled_up = "SELECT rolled_share FROM pool"
        for offset in range(2):
            [(last,)] = server.sql(rolled_up)
            assert server.claim(lease, [offset]) == ["accepted"]
            until(lambda last=last: server.sql(rolled_up)[0][0] > last)
        assert server.sql(old_shares) == [(len(before["shares"]),)]
        assert server.sql("SELECT keeps_all, kept_since FROM pool") == [(1, 0)]

    server = farm.server(*flags)
    assert_all_are_kept(server)
    server.process.send_signal(signal.SIGHUP)
    server.logged("the settings ")
    assert_all_are_kept(server)
    server.stop()

    server = farm.server(*flags, "--keep-days", 30)
    until(lambda: server.sql(old_shares) == [(0,)])
