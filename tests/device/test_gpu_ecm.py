"""Factoring's kernels on gpu0, against GMP."""

import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BIN, run

LISTING = run("adit-worker", "devices").stdout
ENGINE_TESTS = [BIN.parent / "tests/ecm_curve_test", "gpu"]

pytestmark = pytest.mark.skipif(not LISTING.startswith("gpu0:"), reason=LISTING.splitlines()[0])


def passes(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_devices_lists_every_width():
    assert LISTING.splitlines()[0].endswith("ecm at 256, 384, 512, 768, 1024, 1536, 2048 bits")


def test_every_width_gives_the_textbooks_results():
    assert "OK ] more_curves_than_fill_the_device" in passes(*ENGINE_TESTS)


def test_compute_sanitizer_finds_nothing():
    sanitizer = shutil.which("compute-sanitizer")
    if not sanitizer:
        pytest.skip("compute-sanitizer is not on the PATH")

    def check(tool):
        return passes(sanitizer, "--tool", tool, "--error-exitcode", "1", *ENGINE_TESTS, "briefly*")

    with ThreadPoolExecutor() as pool:  # Their time goes mostly on the host.
        for output in pool.map(check, ["memcheck", "racecheck", "initcheck", "synccheck"]):
            assert re.search(r"SUMMARY: 0 (errors|hazards)", output) and "OK ] briefly" in output


def test_tuning_is_kept_and_flags_override_it(tmp_path):
    def bench(*flags):
        terms = ["--algo", "ecm", "--bits", 500, "--devices", 0, "--seconds", 0.1, "--json"]
        result = run("adit-worker", "bench", *terms, "--cache-dir", tmp_path, *flags)
        return json.loads(result.stdout), result.stderr

    tuned, log = bench()
    assert "being tuned for ecm at 512 bits" in log and tuned["registers"] > 0
    again, log = bench()
    assert log == "" and all(again[key] == tuned[key] for key in ("kernel", "block", "grid"))
    forced, _ = bench("--block", 96, "--grid", 7)
    assert (forced["block"], forced["grid"]) == (96, 7)
