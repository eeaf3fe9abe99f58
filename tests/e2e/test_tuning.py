"""Tuning, its cache and the regression benchmark, on the CPU."""

import json
import runpy
import shutil
import subprocess
import sys
from collections import defaultdict

import pytest
from harness import BIN, ROOT, run

CPU = ["--devices", "cpu", "--threads", 1]


def bench(folder, *flags):
    result = run(
        "adit-worker", "bench", *CPU, "--cache-dir", folder, "--seconds", 0.02, "--json", *flags
    )
    return json.loads(result.stdout), result.stderr


def test_a_device_is_tuned_once_unless_asked_again(tmp_path):
    first, log = bench(tmp_path / "new" / "folder")
    assert "first start" in log and "tuning qpow, 1 of " in log
    again, log = bench(tmp_path / "new" / "folder")
    assert (again["kernel"], log) == (first["kernel"], "")
    assert again["peak_host_bytes"] > 10**6 and again["watts"] is None

    tuned = run("adit-worker", "tune", *CPU, "--cache-dir", tmp_path / "new" / "folder")
    assert "tuning qpow" in tuned.stderr and tuned.stdout.startswith("qpow on cpu")


def test_naming_a_kernel_skips_tuning(tmp_path):
    line, log = bench(tmp_path, "--kernel", "PORTABLE")
    assert (line["kernel"], log, list(tmp_path.iterdir())) == ("portable", "", [])


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:40],
        lambda text: "\0" * 300,
        lambda text: json.dumps({**json.loads(text), "launch_microseconds": "1"}),
    ],
)
def test_a_damaged_cache_is_tuned_again(tmp_path, damage):
    bench(tmp_path)
    (entry,) = tmp_path.iterdir()
    entry.write_text(damage(entry.read_text()))
    assert f"as {entry} is damaged" in bench(tmp_path)[1]
    assert bench(tmp_path)[1] == ""


def test_another_build_is_tuned_again(tmp_path):
    bench(tmp_path)
    other = shutil.copy(BIN / "adit-worker", tmp_path / "other")
    with open(other, "ab") as program:
        program.write(b"\0")
    log = run(other, "bench", *CPU, "--cache-dir", tmp_path, "--seconds", 0.02).stderr
    assert "as adit-worker has changed" in log


def test_a_cache_that_cannot_be_written_costs_only_the_tuning(tmp_path):
    (tmp_path / "file").touch()
    assert "will be tuned again next time" in bench(tmp_path / "file" / "cache")[1]


def test_the_regression_benchmark_records_and_fails_on_a_drop(tmp_path):
    def regression(*flags):
        script = [sys.executable, ROOT / "tests/bench/regression.py", "--devices", "cpu"]
        command = [*script, "--runs", "2", "--seconds", "0.05", *flags]
        return subprocess.run(command, capture_output=True, text=True)

    assert regression("--record", tmp_path / "now.json").returncode == 0
    record = json.loads((tmp_path / "now.json").read_text())
    (result,) = record["results"]
    assert "commit" in record and {"model", "driver", "kernel", "registers"} <= set(result)

    def against(**changes):
        then = tmp_path / "then.json"
        then.write_text(text := json.dumps({"results": [{**result, **changes}]}))
        outcome = regression("--against", then, "--record", then)
        assert (then.read_text() == text) == (outcome.returncode == 1)
        return outcome.returncode, outcome.stdout

    for changes, verdict in [
        ({"per_second": 1e15, "spread": 0}, "SLOWER"),
        ({"per_second": 1e15, "spread": 1e15}, "TOO NOISY"),
        ({"model": "Another card"}, "was not measured"),
    ]:
        status, output = against(**changes)
        assert status == 1 and verdict in output


def test_a_change_within_the_noise_is_no_regression():
    passes = runpy.run_path(ROOT / "tests/bench/regression.py")["passes"]
    then = defaultdict(str, per_second=1000, spread=5)
    assert passes(then, then | {"per_second": 980})
    assert not passes(then, then | {"per_second": 978})
    assert passes(then, then | {"per_second": 5000, "spread": 300})
