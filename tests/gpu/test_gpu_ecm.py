"""Factoring's kernels on gpu0, against GMP."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import run
from programs import LISTING, PROGRAMS, needs_a_gpu, passes, sanitized

STAGE_1, STAGE_2 = ([PROGRAMS / name, "gpu"] for name in ["ecm_curve_test", "ecm_stage2_test"])

pytestmark = needs_a_gpu


def test_devices_lists_every_width():
    assert LISTING.splitlines()[0].endswith("ecm at 256, 384, 512, 768, 1024, 1536, 2048 bits")


def test_every_width_gives_the_textbooks_results():
    assert "OK ] more_curves_than_fill_the_device" in passes(*STAGE_1)


def test_every_width_finds_in_stage_2_what_the_cpu_finds():
    assert "OK ] a_full_device_finds_what_single_curves_find" in passes(*STAGE_2)


@pytest.mark.parametrize("tests", [STAGE_1, STAGE_2], ids=["stage 1", "stage 2"])
def test_compute_sanitizer_finds_nothing(tests):
    tools = ["memcheck", "racecheck", "initcheck", "synccheck"]
    with ThreadPoolExecutor() as pool:  # Each run spends most of its time on the host.
        for output in pool.map(lambda tool: sanitized(tool, *tests, "briefly*"), tools):
            assert "OK ] briefly" in output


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
