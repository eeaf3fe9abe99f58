"""What `devices`, `bench` and `tune` do for factoring, on the CPU."""

import json

import pytest
from harness import run

WIDTHS = [256, 384, 512, 768, 1024, 1536, 2048]
ECM = ["--algo", "ecm", "--devices", "cpu", "--threads", 1]


def bench(folder, *flags):
    result = run("adit-worker", "bench", *ECM, "--cache-dir", folder, "--seconds", 0.05, *flags)
    return result.stdout.splitlines(), result.stderr


def test_devices_lists_the_widths():
    (line,) = (each for each in run("adit-worker", "devices").stdout.split("\n") if "cpu: " in each)
    assert line.endswith(f"ecm at {', '.join(map(str, WIDTHS))} bits")


def test_bench_gives_a_line_for_500_and_for_1000_bits_and_tunes_once(tmp_path):
    lines, log = bench(tmp_path, "--json")
    results = [json.loads(line) for line in lines]
    assert [(each["bits"], each["width"]) for each in results] == [(500, 512), (1000, 1024)]
    for each in results:
        assert (each["algo"], each["device"], each["kernel"]) == ("ecm", "cpu", "portable")
        assert (each["b1"], each["b2"]) == (50_000, 0) and each["curves"] > 0
        assert each["per_second"] == pytest.approx(each["curves"] / each["seconds"])
    assert log.count("is being tuned for ecm") == 2

    (line,), log = bench(tmp_path, "--bits", 512)
    assert line.startswith("ecm at 512 bits on cpu") and "curves/s" in line and log == ""


def test_bench_with_a_b2_counts_only_curves_that_finished_both_stages(tmp_path):
    (line,), _ = bench(tmp_path, "--bits", 200, "--b2", "5e6", "--json")
    result = json.loads(line)
    assert result["b2"] == 5_000_000
    assert result["curves"] >= 1 and result["curves"] == int(result["curves"])

    (line,), _ = bench(tmp_path, "--bits", 200, "--b2", 60000)
    assert "curves/s at B1 = 50000 and B2 = 60000;" in line


def test_tune_keeps_every_width_or_the_one_named(tmp_path):
    def tuned(*flags):
        lines = run("adit-worker", "tune", *ECM, "--cache-dir", tmp_path, *flags).stdout
        kept = sorted(int(entry.name[3:].split("-")[0]) for entry in tmp_path.iterdir())
        assert [int(line.split()[2]) for line in lines.splitlines()] == kept
        return kept

    assert tuned("--bits", 513) == [768]
    assert tuned() == WIDTHS


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["bench", "--bits", 500], "--bits is only for --algo ecm"),
        (["bench", "--b2", "5e6"], "--b2 is only for --algo ecm"),
        (["bench", *ECM, "--b2", "5e4"], "must be 0, or above the benchmark's B1 of 50000"),
        (["bench", *ECM, "--b2", "5e6", "--report"], "takes no --b2"),
        (["bench", *ECM, "--bits", 2049], "2048"),
        (["bench", "--algo", "ecn"], "or ecm for factoring"),
        (["hash", "--algo", "ecm", "--template", "00", "--nonce", "00"], "ecm has no nonces"),
    ],
)
def test_flags_that_do_not_fit_are_refused(arguments, cause):
    assert cause in run("adit-worker", *arguments, status=2).stderr


def test_a_kernel_of_another_algorithm_is_refused():
    assert "avx2" in run("adit-worker", "bench", *ECM, "--kernel", "avx2", status=1).stderr
