"""Every GPU kernel that gpu0 can run, against portable C."""

import json
import re
import shutil
import subprocess

import pytest
from harness import BIN, TEMPLATE, Farm, nonce_hex, run, search, target_hex, until

LISTING = run("adit-worker", "devices").stdout
KERNELS = [
    line.split()[1] for line in LISTING.split("\ngpu1")[0].split("\ncpu")[0].splitlines()[1:]
]
PROGRAMS = BIN.parent / "tests"

pytestmark = pytest.mark.skipif(not LISTING.startswith("gpu0:"), reason=LISTING.splitlines()[0])
each_kernel = pytest.mark.parametrize("kernel", KERNELS or ["none"])

# Across a carry out of the low 64 bits, with about 131,000 solutions.
LONG_SEARCH = (TEMPLATE, nonce_hex(0xAD17 << 300 | 2**64 - 2**25), 2**26, target_hex(512))


def passes(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_field_arithmetic_matches_its_replay_on_the_host():
    passes(PROGRAMS / "replay_test", "gpu")


@each_kernel
def test_searches_match_portable_c(kernel):
    passes(PROGRAMS / "search_test", "gpu", kernel)


@each_kernel
@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck", "synccheck"])
def test_compute_sanitizer_finds_nothing(kernel, tool):
    sanitizer = shutil.which("compute-sanitizer")
    if not sanitizer:
        pytest.skip("compute-sanitizer is not on the PATH")
    tests = [PROGRAMS / "search_test", "gpu", kernel, "briefly*" if tool == "racecheck" else "*"]
    output = passes(sanitizer, "--tool", tool, "--error-exitcode", "1", *tests)
    assert re.search(r"SUMMARY: 0 (errors|hazards)", output) and "OK ] briefly" in output


@each_kernel
def test_the_mining_form_misses_under_one_solution_in_100_000(kernel):
    print(passes(PROGRAMS / "miss_rate_test", kernel))


def bench(folder, *flags):
    result = run(
        "adit-worker",
        "bench",
        "--devices",
        0,
        "--cache-dir",
        folder,
        "--seconds",
        0.3,
        "--json",
        *flags,
    )
    return json.loads(result.stdout), result.stderr


def test_tuning_tries_every_kernel_once_and_flags_override_it(tmp_path):
    tuned, log = bench(tmp_path)
    assert all(f": {kernel}, " in log for kernel in KERNELS) and "warning" not in log
    assert tuned["registers"] > 0 and tuned["peak_host_bytes"] > 0
    again, log = bench(tmp_path)
    assert log == "" and all(again[key] == tuned[key] for key in ("kernel", "block", "grid"))
    forced, _ = bench(tmp_path, "--block", 128, "--grid", 7)
    assert (forced["kernel"], forced["block"], forced["grid"]) == (tuned["kernel"], 128, 7)


@pytest.fixture(scope="module")
def portable_solutions():
    solutions = search(*LONG_SEARCH, "--kernel", "portable")
    assert len(solutions) > 100_000
    return solutions


@each_kernel
def test_a_long_search_finds_what_portable_c_finds(kernel, portable_solutions):
    flags = ["--devices", "0", "--kernel", kernel]
    assert search(*LONG_SEARCH, *flags) == portable_solutions
    mined = search(*LONG_SEARCH, *flags, "--fast")
    print(f"{kernel} mined {len(mined)} of {len(portable_solutions)} solutions")
    assert set(mined) <= set(portable_solutions)
    assert len(portable_solutions) - len(mined) < len(portable_solutions) / 10_000


def test_the_gpu_mines_for_a_pool_and_solves_a_posted_job(tmp_path):
    with Farm(tmp_path) as farm:
        server = farm.server("--devnet-block-seconds", 1)
        farm.worker(server.url, "--devices", "0")
        until(lambda: server.get("/v1/pool")["blocks"] >= 2)
        job = server.job(server.post_job(100_000, count=10**6, stop="all"), wait=60)
        found = [int(solution["nonce"], 16) for solution in job["solutions"]]
        assert found == search(TEMPLATE, nonce_hex(0), 10**6, target_hex(100_000))
        (worker,) = server.list_all("workers")
        assert (worker["name"], worker["shares"]["low_difficulty"]) == ("rig/gpu0", 0)
