"""Grinding for STARK provers, as a posted job."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BIN, run, until

P = 2**64 - 2**32 + 1
# From yetanotherco/lambda_vm: the lowest nonces for these seeds are 1342 and 705.
SEED_12, SEED_14 = "5a" * 32, "20" * 32
# From miden-crypto 0.13.3 with Winterfell 0.11: the lowest for 10 bits is 209.
COIN_SEED = [0xF2C1B497776A3B38, 0x19B848C9590CCAFC, 0x02565E14F69E7815, 0xA9F5DDC212C4ACE4]
GPU = {"algos": ["rpx", "qpow"], "speeds": {"rpx": 4e8}}


def little(words):
    return b"".join(word.to_bytes(8, "little") for word in words).hex()


def template(lanes, nonce_lane, output_lane, reverse):
    return (
        "".join(f"{lane:016x}" for lane in lanes) + bytes([nonce_lane, output_lane, reverse]).hex()
    )


def hash_of(template, nonce):
    result = run(
        "adit-worker", "hash", "--algo", "rpx", "--template", template, "--nonce", f"{nonce:016x}"
    )
    return int(result.stdout, 16)


def post(server, wait=0, status=201, **fields):
    return server.expect(status, "POST", f"/v1/jobs?wait_seconds={wait}", {"algo": "rpx", **fields})


def nonce_of(job):
    assert job["state"] == "done"
    [solution] = job["solutions"]
    return int(solution["nonce"], 16)


@pytest.fixture
def idle(farm):
    return farm.server("--upstream", "none")


def test_each_rule_gives_its_provers_nonce(farm, idle):
    farm.worker(idle.url, "--algo", "rpx")
    for fields, nonce in [
        ({"rule": "lambda_vm", "seed": SEED_12.upper(), "bits": 12}, 1342),
        ({"rule": "lambda_vm", "seed": SEED_14, "bits": "14"}, 705),
        ({"rule": "lambda_vm", "seed": SEED_14, "bits": 14}, 705),  # Its shares are duplicates.
        ({"rule": "winterfell", "seed": little(COIN_SEED), "bits": 10}, 209),
        ({"template": template([5, 0, 0, 0, *COIN_SEED, 0, 0, 0, 0], 8, 4, 1), "bits": 10}, 209),
    ]:
        job = post(idle, 60, stop="lowest", **fields)
        assert nonce_of(job) == nonce
        assert job["difficulty"] == str(2 ** int(fields["bits"]))
    idle.audit()


@pytest.mark.parametrize("pending", [0, 3, 7])
def test_plonky3_overwrites_the_rate_and_counts_its_inputs(idle, pending):
    state, inputs = [*range(100, 108), P - 1, 109, 110, 111], list(range(1, pending + 1))
    job = idle.job(post(idle, rule="plonky3", seed=little(state + inputs), bits=8)["job"])
    lanes = [*inputs, *[0] * (8 - pending), pending, *state[9:]]
    assert (job["template"], job["start"]) == (template(lanes, pending, 7, 1), "00" * 8)


def test_winterfell_begins_at_one(idle):
    job = post(idle, rule="winterfell", seed=SEED_12, bits=1)["job"]
    assert int(idle.job(job)["start"], 16) == 1


@pytest.mark.parametrize("bits", [1, 8, 9, 63, 64])
def test_the_target_is_a_power_of_two_through_a_restart(farm, bits):
    flags = ["--upstream", "none", "--share-difficulty", 2**62]
    server = farm.server(*flags)
    job = post(server, rule="lambda_vm", seed=SEED_12, bits=bits)["job"]
    server.stop()
    server = farm.server(*flags)
    assert server.sql("SELECT hex(target) FROM jobs") == [(f"{2 ** (64 - bits):016X}",)]
    assert server.job(job)["difficulty"] == str(min(2**bits, 2**64 - 1))
    assert int(server.lease(**GPU)["target"], 16) == max(2 ** (64 - bits), 3)


def test_the_nonce_is_added_to_its_lane_mod_p():
    assert hash_of(template([P - 5, *[0] * 11], 0, 0, 0), 5) == 0x7992146274882DE4
    assert hash_of(template([0] * 12, 3, 0, 1), 0) == int(f"{0x7992146274882DE4:064b}"[::-1], 2)


def test_the_lowest_is_found_however_many_workers_share_it(farm):
    server = farm.server("--upstream", "none", "--lease-nonces", 100)
    for name in "abc":
        farm.worker(server.url, "--algo", "rpx", name=name)
    until(lambda: len(server.list_all("workers")) == 3)
    for seed in range(8):
        job = post(server, 60, rule="lambda_vm", seed=f"{seed:064x}", bits=9, stop="lowest")
        found = run(
            "adit-worker", "search", "--algo", "rpx", "--template", job["template"],
            "--start", "00" * 8, "--count", nonce_of(job) + 1, "--target", f"{2**55:016x}",
            "--devices", "cpu",
        )  # fmt: skip
        assert found.stdout.split() == [str(nonce_of(job))]


def test_a_small_job_goes_whole_to_the_quickest_worker(idle):
    with ThreadPoolExecutor() as waits:
        slow = waits.submit(idle.lease, "cpu", algos=["rpx"], speeds={"rpx": 1e6}, wait_seconds=60)
        until(lambda: len(idle.list_all("workers")) == 1)
        quick = waits.submit(idle.lease, "gpu", **GPU, wait_seconds=60)
        until(lambda: len(idle.list_all("workers")) == 2)
        post(idle, rule="lambda_vm", seed=SEED_12, bits=20)
        whole = quick.result()
        assert (int(whole["start"], 16), int(whole["count"])) == (0, 16 << 20)
        assert whole["until_solved"] and whole["exact"]
        # The quick worker never answers, so the slow one gets the next range.
        assert int(slow.result()["start"], 16) == 16 << 20


def test_a_quick_job_has_no_easier_shares(farm):
    server = farm.server("--upstream", "none", "--share-difficulty", 1000)
    for bits, stop, difficulty in (20, "lowest", 2**20), (20, "all", 1000), (40, "lowest", 1000):
        job = post(server, rule="lambda_vm", seed=SEED_12, bits=bits, stop=stop, count=10**9)
        lease = server.lease(**GPU)
        assert (int(lease["difficulty"]), "until_solved" in lease) == (
            difficulty,
            difficulty > 1000,
        )
        server.adit("jobs", "cancel", job["job"])


def test_a_job_that_runs_on_is_waited_for_no_longer_than_asked(idle):
    job = post(idle, 0.05, rule="lambda_vm", seed=SEED_12, bits=20)
    assert (job["state"], job["solutions"]) == ("running", [])
    assert idle.job(job["job"]) == job


def test_mining_goes_on_between_grinds(farm):
    server = farm.server("--share-difficulty", 5000, "--devnet-difficulty", 10**18)
    farm.worker(server.url)
    for _ in range(2):
        mined = len(server.list_all("shares", "algo=qpow"))
        until(lambda mined=mined: len(server.list_all("shares", "algo=qpow")) > mined)
        assert server.adit("grind", "--seed", SEED_12, "--bits", 12).stdout == f"{1342:016x}\n"


def test_adit_grind(farm, idle):
    farm.worker(idle.url, "--algo", "rpx")
    coin = ["--rule", "Winterfell", "--seed", little(COIN_SEED), "--bits", "1e1"]
    job = json.loads(idle.adit("grind", *coin, "--json").stdout)
    assert nonce_of(job) == 209
    assert int(idle.adit("grind", "--template", job["template"], "--bits", 10).stdout, 16) == 209
    for flags, words in [
        ([*coin, "--count", 208], "no nonce in the range"),
        (["--bits", 10], "either --seed HEX or --template HEX"),
        (["--seed", "5a5a", "--bits", 10], "seed must be 64"),
        ([*coin, "--stop", "all"], "one nonce"),
    ]:
        assert words in idle.adit("grind", *flags, status=1).stderr
    assert "--bits" in idle.adit("grind", "--seed", SEED_12, "--bits", 65, status=2).stderr


def test_adit_grind_fails_if_its_job_is_cancelled(farm, idle):
    grinding = farm.start(
        [
            BIN / "adit",
            "--server",
            idle.url,
            "--data",
            idle.data,
            "grind",
            "--seed",
            SEED_12,
            "--bits",
            60,
        ]
    )
    idle.adit("jobs", "cancel", grinding.logged(r"Waiting for (\w+)")[1])
    assert grinding.process.wait(60) == 1
    assert "worker that offers rpx" in grinding.log() and "cancelled" in grinding.log()


def test_bad_jobs_name_their_fault(idle):
    ruled = {"rule": "lambda_vm", "seed": SEED_12, "bits": 12}
    lanes = [0] * 12
    for fields, words in [
        (ruled | {"rule": "miden"}, "lambda_vm, winterfell"),
        (ruled | {"rule": None}, "rule"),
        (ruled | {"seed": None}, "seed"),
        (ruled | {"seed": "5a" * 33}, "seed"),
        (ruled | {"bits": None}, "bits"),
        (ruled | {"bits": 0}, "bits"),
        (ruled | {"bits": 65}, "bits"),
        (ruled | {"difficulty": "4096"}, "difficulty does not go with a rule"),
        (ruled | {"template": template(lanes, 0, 0, 0)}, "template does not go with a rule"),
        (ruled | {"algo": "qpow"}, "only for grinding"),
        (ruled | {"start": f"{P:016x}"}, "below ffffffff00000001"),
        (ruled | {"start": f"{P - 1:016x}", "count": 2}, "room for 1"),
        (ruled | {"rule": "plonky3"}, "12 to 19 words"),
        (ruled | {"rule": "plonky3", "seed": "00" * 160}, "12 to 19 words"),
        (ruled | {"rule": "plonky3", "seed": "00" * 96 + "0"}, "seed"),
        ({"template": template(lanes, 12, 0, 0), "bits": 1}, "nonce lane"),
        ({"template": template(lanes, 0, 12, 0), "bits": 1}, "output lane"),
        ({"template": template(lanes, 0, 0, 2), "bits": 1}, "reverse"),
        (
            {"template": template(lanes, 0, 0, 0), "bits": 1, "difficulty": 2},
            "does not go with bits",
        ),
    ]:
        assert words in post(idle, status=400, **fields)["error"]["message"], fields
    assert idle.list_all("jobs") == []


def test_it_cannot_be_mined(tmp_path):
    refusal = run("adit-server", "--data", tmp_path, "--algo", "rpx", status=2)
    assert "cannot be mined" in refusal.stderr
