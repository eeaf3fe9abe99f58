"""The listener for Quantus's official miner, against a stand-in for that miner."""

import itertools
import random
import signal
import socket

import pytest
from accounts import balances, snapshot
from aioquic.buffer import Buffer, encode_uint_var
from aioquic.quic.crypto import CryptoPair
from aioquic.quic.packet import QuicErrorCode, pull_quic_header
from aioquic.tls import Epoch
from harness import node_section, nonce_at, run, until
from standin.certificate import make_certificate
from standin.node import frame
from standin.quantus_miner import QuantusMiner, result, solve

QUIC = ["--miner-quic", "127.0.0.1:0"]
NO_BLOCKS = ["--devnet-difficulty", 10**18]


def port_and_pin(server):
    port, pin = server.logged(r"UDP [\d.]+:(\d+), with --tls-cert-sha256 (\w{64})\n").groups()
    return int(port), pin


@pytest.fixture
def dial(stack):
    def dial(server, host="127.0.0.1", **options):
        port, pin = port_and_pin(server)
        # Longer than the real miner's limit, as the stand-in pings only while a test calls it.
        return stack.enter_context(QuantusMiner((host, port), pin, idle_seconds=60, **options))

    return dial


@pytest.fixture
def join(dial):
    """Returns a miner that has logged in, and its first job."""

    def join(server, login=None, **options):
        miner = dial(server, **options).log_in(login or f"default.rig:{server.worker_token}")
        return miner, miner.next_job()

    return join


def worker(server, name):
    return next(one for one in server.list_all("workers") if one["name"] == name)


def claims(server, name):
    return {status: count for status, count in worker(server, name)["shares"].items() if count}


def pass_time(clock, seconds, *miners):
    """In steps that end no connection."""
    for _ in range(seconds // 20):
        clock.advance(20)
        for miner in miners:
            miner.ping()


def test_each_result_gets_the_job_again_and_is_judged(steady, join):
    server = steady(*QUIC, "--share-difficulty", 4)
    token = server.token("alice")
    miner, job = join(server, f"alice.rig1:{token}")
    share = solve(job)
    low = solve(job, 1, unless=4)
    for work, changes in [
        (share, {}),
        (share.upper(), {}),
        (low, {}),
        (solve(job), {"job_id": "77"}),
        (share[2:], {}),
        ("", {"status": "failed", "work": None, "nonce": None}),
        (solve(job), {"miner_id": None, "added_later": [1]}),
    ]:
        miner.send(frame({"Ready": {"token": "again"}}) + frame({"AddedLater": {}}))
        assert miner.submit(job, work, **changes) == job
    for byte in result(job, solve(job)):
        miner.send(bytes([byte]))
    assert miner.next_job() == job and miner.news() == []
    wanted = {"accepted": 3, "duplicate": 1, "low_difficulty": 1, "out_of_range": 1}
    until(lambda: claims(server, "alice.rig1") == wanted)
    shares = server.list_all("shares")
    assert {(one["account"], one["difficulty"]) for one in shares} == {("alice", "4")}
    assert shares[-1]["nonce"] == share and token not in server.log()


def test_nobody_can_claim_what_another_has_found(steady, join, connect):
    server = steady(*QUIC, "--stratum", "127.0.0.1:0")
    lease, stratum = server.lease(), connect(server)
    stratum.login("default.stratum", server.worker_token)
    overheard = stratum.solve()
    thief, job = join(server, f"bob.thief:{server.token('bob')}")
    honest, _ = join(server)
    # One random nonce in 256 begins with the pool's mark, and that alone is no fault.
    mark, number = bytes.fromhex(overheard[:2]), int(overheard[2:8], 16)
    share = solve(job, prefix=mark + (number ^ 0x800000 or 1).to_bytes(3))
    honest.submit(job, share)
    for nonce in nonce_at(lease, 5), overheard, share:
        thief.submit(job, nonce)
    until(lambda: claims(server, "bob.thief") == {"out_of_range": 2, "duplicate": 1})
    assert claims(server, "default.rig") == {"accepted": 1}
    assert server.claim(lease, [5]) == ["accepted"] and stratum.submit(overheard)["result"]

    stratum.close()
    server.logged("default.stratum has left")
    thief.submit(job, overheard)
    until(lambda: claims(server, "bob.thief") == {"out_of_range": 2, "duplicate": 2})


def test_only_a_bad_login_makes_the_miner_exit(steady, dial, join):
    server = steady(*QUIC)
    token, reader = server.token("author"), server.token("author", role="read")
    for login in f" author.rig:{token}\r\n", f"{token}.rig", f"author/rig:{token},d=5e9":
        join(server, login)[0].close()
    assert [one["name"] for one in server.list_all("workers")] == ["author.rig"]

    bad = [f"author.rig:{'0' * len(token)}", f"author.rig:{reader}", f"default.rig:{token}", ""]
    frames = [frame({"Ready": {"token": login}}) for login in [*bad, 5]]
    for data in [*frames, frame("Ready"), frame({"JobResult": {}}), b"\0\0\0\1{", b"\0\0\4\1"]:
        miner = dial(server).handshake()
        miner.send(data)
        assert miner.closed() == "auth failed" and miner.would_exit
        assert (miner.ending.error_code, miner.ending.frame_type) == (0, None)
    server.logged("a quantus-miner of author's is refused: .*author")

    miner, _ = join(server, f"author.rig:{token}")
    server.adit("workers", "pause", "author.rig")
    assert "paused" in miner.closed()
    miner = dial(server).log_in(f"author.rig:{token}")
    assert "paused" in miner.closed() and not miner.would_exit
    server.adit("workers", "resume", "author.rig")
    # This refusal names the worker, which has "auth" in it.
    miner = dial(server).log_in(f"author.rig:{server.token('author')}")
    assert miner.closed() == "try again later" and not miner.would_exit

    miner, _ = join(server, f"author.rig:{token}")
    server.adit("token", "revoke", 1)
    assert "revoked" in miner.closed()
    assert dial(server).log_in(f"author.rig:{token}").would_exit
    assert token not in server.log() and reader not in server.log()


def test_vardiff_aims_at_a_share_every_15_seconds(clock, farm, join):
    server = farm.server(*QUIC, *NO_BLOCKS, "--stratum-difficulty", 3)
    miner, first = join(server)
    job, speed = first, 1  # In hashes a second.
    assert first["difficulty"] == "3"
    for count in range(1, 21):
        miner.ping()
        clock.advance(int(job["difficulty"]) / speed)
        miner.send(result(job, solve(job)))
        until(lambda count=count: claims(server, "default.rig") == {"accepted": count})
        job = miner.news()[-1]
    assert 10 <= int(job["difficulty"]) / speed <= 20 and job["job_id"] != first["job_id"]

    miner.submit(first, solve(first))
    until(lambda: claims(server, "default.rig") == {"accepted": 21})
    assert server.list_all("shares")[0]["difficulty"] == "3"


def test_a_flood_of_shares_raises_the_difficulty_at_once(farm, join):
    server = farm.server(*QUIC, *NO_BLOCKS, "--stratum-difficulty", 1)
    miner, job = join(server)
    for number in range(400):
        miner.submit(job, f"{number:0128x}")
    assert int(miner.jobs[-1]["difficulty"]) > 100
    # Claims are stored in order, so this one shows that the others have been.
    miner.submit(miner.jobs[-1], "")
    until(lambda: "out_of_range" in claims(server, "default.rig"))
    assert 0 < claims(server, "default.rig")["accepted"] < 400


def test_a_miner_that_finds_nothing_stays_online_and_gets_easier_work(clock, farm, join):
    server = farm.server(*QUIC, *NO_BLOCKS)
    login = f"default.rig:{server.worker_token}"
    assert join(server, f"default.greedy:{server.worker_token},d=1")[1]["difficulty"] == "100000"
    miner, job = join(server, f"{login},d=8000000000")
    assert job["difficulty"] == "8000000000"
    pass_time(clock, 80, miner)
    assert miner.next_job()["difficulty"] == "1000000000"
    assert worker(server, "default.rig")["online"]


def test_a_block_is_submitted_and_paid_and_is_found_again_after_a_crash(farm, node, join):
    def start():
        return farm.pool(node_section(node), *QUIC, "--share-difficulty", 2)

    def win(miner, job):
        # No part of the pool's tag, whose first byte is never 0.
        nonce = solve(job, node.difficulty, prefix=b"\0")
        miner.send(result(job, nonce))
        until(lambda: node.imported and node.imported[-1].nonce.hex() == nonce)
        node.finalize()
        return nonce

    server = start()
    miner, job = join(server, f"alice.rig:{server.token('alice')}")
    assert job["mining_hash"] == node.job["mining_hash"]
    nonce = win(miner, job)
    block = server.block_reaches("final")
    assert (block["nonce"], block["worker"], block["held"]) == (nonce, "alice.rig", False)
    until(lambda: balances(server) == {"alice": int(block["reward"])})

    miner.wait(lambda: miner.jobs[-1]["mining_hash"] == node.job["mining_hash"])
    roll_back = snapshot(server)
    nonce = win(miner, miner.jobs[-1])
    server.kill()
    roll_back()
    node.grow(3)
    node.finalize()
    server = start()
    lost = server.block_reaches("final", 1)
    assert (lost["nonce"], lost["worker"], lost["held"]) == (nonce, None, True)
    assert len(server.list_all("blocks")) == 2


def test_with_no_work_nothing_is_sent_and_results_are_stale(farm, node, join, dial):
    server = farm.pool(node_section(node), *QUIC, "--share-difficulty", 1, "--grace-seconds", 0)
    miner, job = join(server)
    node.mute = True
    node.drop_connections()
    until(lambda: "lease" not in server.work()[1])
    miner.send(result(job, solve(job, unless=node.difficulty)))
    late = dial(server).log_in(f"default.late:{server.worker_token}")
    until(lambda: claims(server, "default.rig") == {"stale": 1})
    assert miner.news() == late.news() == [] and not miner.ending

    # The miner has stood still since its result, so it needs even the same job again.
    node.mute = False
    node.resend_job()
    assert miner.next_job() == late.next_job() == job
    miner.submit(job, solve(job, unless=node.difficulty))
    until(lambda: claims(server, "default.rig") == {"stale": 1, "accepted": 1})


def test_a_miner_carries_on_when_its_address_changes(steady, join):
    server = steady("--miner-quic", "0.0.0.0:0")
    # The answers must come from this address, which the host would not choose by itself.
    miner, job = join(server, host="127.0.0.5")
    for source in "127.0.0.1", "127.0.0.2":
        miner.move(source)
        miner.send(result(job, solve(job)))
        miner.quic.send_ping(0)  # This earns the new address room for just part of a job.
        miner.transmit()
        assert miner.next_job() == job and miner.news() == []

    # It moves again, and back, before the last move has been checked, and changes its id too.
    rng = random.Random(1)
    for _ in range(12):
        for _ in range(3):
            miner.move(f"127.0.0.{rng.randint(1, 3)}")
            miner.socket = rng.choice(miner.sockets[-3:])
            if rng.random() < 0.3:
                miner.quic.change_connection_id()
            miner.quic.send_ping(0)
            miner.transmit()
        assert miner.submit(job, solve(job)) == job
    until(lambda: claims(server, "default.rig") == {"accepted": 14})
    assert server.log().count("has logged in") == 1


def test_a_restart_keeps_the_certificate_and_tells_the_miners(farm, steady, join):
    server = steady(*QUIC)
    port, pin = port_and_pin(server)
    again = ["--miner-quic", f"127.0.0.1:{port}"]
    miner, job = join(server)
    miner.submit(job, solve(job))
    server.stop()
    assert miner.closed() == "the pool is stopping"

    server = steady(*again)
    assert claims(server, "default.rig") == {"accepted": 1}
    miner, _ = join(server)
    miner.ping()
    server.kill()
    operators = make_certificate(farm.folder)
    server = steady(*again, "--tls-cert", operators.cert_file, "--tls-key", operators.key_file)
    miner.ping()
    assert miner.was_reset
    server.process.send_signal(signal.SIGHUP)
    server.logged("the settings are reloaded")
    assert port_and_pin(server) == (port, pin) and pin != operators.pin
    join(server)


def test_an_address_must_be_proved_before_anything_is_kept(steady, dial, join):
    server = steady(*QUIC)
    miner = dial(server)
    miner.transmit()
    retry = miner.socket.recv(2000)
    assert retry[0] & 0xF0 == 0xF0 and len(retry) < 1200
    miner.move("127.0.0.2")
    miner._receive(retry)
    miner.closed()
    assert miner.ending.error_code == QuicErrorCode.INVALID_TOKEN

    for alpn in "quantus-miner", "h3":
        miner = dial(server, alpn=alpn).handshake()
        assert miner.ending.error_code == 0x178
    miner = dial(server, alpn=None).log_in(f"default.rig:{server.worker_token}")
    miner.closed()
    assert not miner.jobs
    join(server, versions=(0x6B3343CF, 1))

    # No answer is larger than what a stranger sent, who may have forged the address.
    rng = random.Random(1)
    with socket.socket(type=socket.SOCK_DGRAM) as stranger:
        stranger.connect(miner.address)
        stranger.settimeout(60)
        starts = [
            b"\x40",
            b"\xc0\0\0\0\1\x08",
            b"\xc0\0\0\0\0",
            b"\xc0\1\2\3\4\xff",
            b"\xd0\0\0\0\1",
        ]
        for start, size in itertools.product(starts, [0, 1, 6, 21, 22, 60, 1199, 1200, 9000]):
            stranger.send((start + rng.randbytes(size))[:size])
            stranger.send(b"\xc0\x0a\x0a\x0a\x0a\0\4mark".ljust(1200, b"\0"))
            while b"mark" not in (answer := stranger.recv(65536)):
                assert len(answer) < size


def initial_packet(to, token=b""):
    """It holds only the first byte of a TLS handshake."""
    keys = CryptoPair()
    keys.setup_initial(to, is_client=True, version=1)
    payload = b"\6\0\1\1".ljust(1200, b"\0")
    header = b"\xc0\0\0\0\1" + bytes([len(to)]) + to + b"\0" + encode_uint_var(len(token)) + token
    return keys.encrypt_packet(header + encode_uint_var(1 + 1200 + 16) + b"\0", payload, 0)


def test_those_who_have_not_logged_in_are_limited_in_number_and_time(clock, steady, dial, join):
    def arrive(source, count):
        """In one round trip, as all must come within the time that the first has to log in."""
        first = initial_packet(random.randbytes(8))
        with socket.socket(type=socket.SOCK_DGRAM) as client:
            client.bind((source, 0))
            client.connect(miner.address)
            client.settimeout(60)
            for _ in range(count):
                client.send(first)
            for retry in [pull_quic_header(Buffer(data=client.recv(2000))) for _ in range(count)]:
                client.send(initial_packet(retry.source_cid, retry.token))

    def is_refused(source):
        miner = dial(server, source=source).handshake()
        return miner.ending and miner.ending.error_code == QuicErrorCode.CONNECTION_REFUSED

    server = steady(*QUIC)
    miner, job = join(server)
    silent = dial(server).handshake()
    arrive("127.0.0.1", 31)
    assert is_refused("127.0.0.1")
    for count in range(32, 255, 32):
        arrive(f"127.0.0.{1 + count // 32}", min(32, 255 - count))
    assert not is_refused("127.0.0.20") and is_refused("127.0.0.21")
    miner.submit(job, solve(job))

    clock.advance(11)
    assert "no login" in silent.closed() and not silent.would_exit
    assert miner.submit(job, solve(job)) == job

    # A packet that spans a jump looks like a slow round trip, and QUIC then waits longer. So this
    # miner is new, and the handshake shows that the server has read all that it sent.
    join(server, f"default.other:{server.worker_token}")
    dial(server).handshake()
    clock.advance(61)
    server.logged("default.other has left the QUIC listener: it does not answer")


def test_a_miner_that_misbehaves_is_dropped_alone(steady, dial, join):
    server = steady(*QUIC)
    bystander, job = join(server)
    for data, end, cause in [
        (b"\0\0\4\1", False, "1025 bytes long, and the limit is 1024"),
        (b"\0\0\0\2{]", False, "broken frame"),
        (b"", True, "ended the stream"),
    ]:
        miner, _ = join(server)
        miner.send(data, end)
        assert cause in miner.closed()

    miner, _ = join(server)
    miner.quic._remote_max_streams_bidi = 2
    miner.quic.send_stream_data(4, b"a second stream")
    miner.closed()
    assert miner.ending.error_code == QuicErrorCode.STREAM_LIMIT_ERROR

    miner, _ = join(server)
    miner.quic._crypto_streams[Epoch.ONE_RTT].sender.write(b"\x18\0\0\1\0")  # TLS's KeyUpdate.
    miner.closed()
    assert miner.ending.error_code == 0x10A

    # QUIC's own change of keys is allowed.
    bystander.quic.request_key_update()
    assert bystander.submit(job, solve(job)) == job

    miner, _ = join(server, f"default.deaf:{server.worker_token}")
    miner.ping()
    miner.loses = lambda datagram: True
    miner.send(frame({"JobResult": {}}) * 600)
    miner.wait(lambda: "default.deaf has left the QUIC listener: it does not read" in server.log())

    # The reason is sent again if it is lost.
    miner, lost = dial(server).handshake(), []
    miner.news()
    miner.loses = lambda datagram: not lost and not lost.append(datagram)
    miner.log_in("wrong")
    assert miner.would_exit and lost
    assert bystander.submit(job, solve(job)) == job


def test_settings_that_cannot_work_are_refused(farm, steady):
    def refusal(*flags, status=2):
        data = ["--data", farm.folder / "other", "--listen", "127.0.0.1:0"]
        return run("adit-server", *data, *flags, status=status).stderr

    assert "--miner-quic is for qpow, and this pool mines sia" in refusal(*QUIC, "--algo", "sia")
    assert "IPv4" in refusal("--miner-quic", "[::1]:0")
    port, _ = port_and_pin(steady(*QUIC))
    assert "UDP: Address already in use" in refusal("--miner-quic", f"127.0.0.1:{port}", status=1)
