"""Every GPU kernel that gpu0 can run, against portable C."""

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
    flags = ["--tool", tool, "--error-exitcode", "1"]
    assert " 0 errors" in passes(
        sanitizer, *flags, PROGRAMS / "search_test", "gpu", kernel
    ).replace("(", " ")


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
