"""Curves with given bounds: `adit factor`, a real pool, and GMP-ECM beside them."""

import json
import math
import random
import re
import signal
import subprocess

import pytest
from harness import BIN, STEADY, until
from terminal import Terminal

M89, M107, M127, M521, M607, M1279 = (2**n - 1 for n in (89, 107, 127, 521, 607, 1279))
HARD = M107 * M127  # No curve of these tests splits it.
ENDLESS = ["--b1", "1e5", "--curves", "1e6", "--first-sigma", "2"]


def ecm(*arguments, text="", status=0):
    result = subprocess.run(
        ["ecm", *map(str, arguments)], input=text, capture_output=True, text=True, timeout=120
    )
    assert status is None or result.returncode == status, result.stdout + result.stderr
    return result


def saved_by_ecm(folder, numbers, b1, sigmas):
    """One run for each sigma, or a factor would carry over to the next curve."""
    path = folder / "theirs"
    for sigma in sigmas:
        ecm("-q", "-sigma", f"3:{sigma}", "-savea", path, b1, 0, text=numbers, status=None)
    return path.read_text()


def curves_in(text):
    """The fields of each save line. N may be an expression, so only the checksum compares it."""
    lines = [dict(re.findall(r"(\w+)=(.*?);", line)) for line in text.splitlines()]
    keys = ["SIGMA", "METHOD", "PARAM", "B1", "X", "CHECKSUM"]
    return sorted([line[key] for key in keys] for line in lines)


@pytest.fixture
def server(farm):
    return farm.server("--upstream", "none")


@pytest.fixture
def worker(farm, server):
    return farm.worker(server.url, "--algo", "ecm", "--threads", 2)


def command(server, *arguments):
    return [BIN / "adit", "--server", server.url, "--data", server.data, *arguments]


def test_residues_equal_those_of_gmp_ecm_at_every_width(farm, server, worker):
    # The last has a factor that every curve finds, and its residues are for the cofactor.
    numbers = [HARD, HARD * M89, M127**3 * M107, M521 * M127, M607 * M127**3, M1279 * M127]
    text = "".join(f"{number}\n" for number in [*numbers, M1279 * M607 * M127, "(2^499-1)"])
    (farm.folder / "numbers").write_text(text)
    ours = farm.folder / "ours"
    flags = ["--b1", "2e3", "--curves", 4, "--first-sigma", 2**32 - 5, "--save", ours]
    shown = server.adit("factor", farm.folder / "numbers", *flags).stdout

    text = text.replace("(2^499-1)", "(2^499-1)/20959")
    theirs = saved_by_ecm(farm.folder, text, 2000, range(2**32 - 5, 2**32 - 1))
    assert curves_in(ours.read_text()) == curves_in(theirs) and theirs.count("\n") == 32
    assert shown.count("after 4 curves:\n  no factor in stage 1") == 7
    assert re.search(
        r"\n  factor   20959 \(5 digits, probable prime, stage 1, sigma 3:\d+\)", shown
    )
    assert re.search(r"\n  cofactor \d+ \(\d+ digits, composite\)\n$", shown)


def test_a_batch_too_large_for_one_request_arrives_whole(server, worker):
    number = M1279 * M607 * M127
    flags = ["--b1", 2, "--b2", 0, "--curves", 2000, "--no-wait"]
    job = server.adit("factor", number, *flags).stdout.strip()
    first = server.job(job, wait=60)["first_sigma"]
    curves = re.findall(r"SIGMA=(\d+);.* X=(\w+);", server.adit("jobs", "residues", job).stdout)
    assert [int(sigma) for sigma, _ in curves] == list(range(first, first + 2000))
    # With B1 = 2 a curve ends at 2P, which is (9 : 64 sigma / 2^32 + 8).
    assert all((int(x, 16) * (64 * int(s) + 2**35) - 9 * 2**32) % number == 0 for s, x in curves)


def test_gmp_ecm_resumes_a_download_and_finds_a_factor_in_stage_2(server, worker):
    number = 1127466919330775078950372218664453440521896977457
    flags = ["--b1", 2000, "--b2", 0, "--curves", 5, "--first-sigma", 1076, "--no-wait"]
    job = server.adit("factor", number, *flags).stdout.strip()
    assert "no factor in stage 1" in server.adit("jobs", "wait", job).stdout
    assert re.search(rf"{job} +done +ecm ", server.adit("jobs").stdout)

    residues = server.adit("jobs", "residues", job).stdout
    resumed = ecm("-resume", "-", 2000, text=residues, status=None)
    assert "Factor found in step 2: 60718675240107991" in resumed.stdout
    assert resumed.stderr == "" and residues.count("\n") == 5


def expression(chance, depth):
    def small(least=0):
        return chance.randint(least, 12)

    if depth == 0:
        n, wide = small(1), chance.getrandbits(70)
        return chance.choice([
            f"{wide}", f"0x{wide:X}", f"-{n}", f"0{n} {small()}",
            # GMP-ECM 7.0.6 aborts if the number after ! or # is the larger.
            f"{n}!", f"{3 * n}!{min(small(1), 3 * n)}",
            f"{5 * n}#", f"{5 * n}#{min(small(), 5 * n)}", f"-{n}^{small()}^2",
            f"Phi({9 * n},{small() - 6})", f"u({n},{small() - 6},{3 * small()})",
            f"primU({n},-1,{3 * small(1)})", f"{n}!/{n}*{small()}",
        ])  # fmt: skip
    a, b = expression(chance, depth - 1), expression(chance, depth - 1)
    forms = ["{}+{}", "{}-{}", "{}*{}", "({}).({})", "[{}]^2-{}", "{}%1009+{}", "GCD({},{})"]
    return chance.choice(forms).format(a, b)


def test_expressions_have_the_values_that_gmp_ecm_gives_them(farm, server, worker):
    chance = random.Random(1)
    # Each becomes a composite with no prime that a curve with B1 = 2 could find.
    frame = "((({})%(2^200-75)+2^200+{})*1000#+1)*(2^61-1)\n"
    text = "".join(frame.format(expression(chance, 2), place) for place in range(100))
    flags = ["--b1", "2", "--curves", "1", "--first-sigma", "7", "--save", farm.folder / "ours"]
    subprocess.run(command(server, "factor", "-", *flags), input=text.encode(), check=True)
    ours = (farm.folder / "ours").read_text()
    assert curves_in(ours) == curves_in(saved_by_ecm(farm.folder, text, 2, [7]))
    assert ours.count("\n") == 100


def test_digits_choose_the_effort_and_a_number_that_is_factored_needs_no_more(server, worker):
    flags = ["--digits", 18, "--b2", 0, "--first-sigma", 2]
    job = json.loads(server.adit("factor", "1000003^2*(2^127-1)", *flags, "--json").stdout)
    assert (job["b1"], job["curves"], job["state"]) == (11000, 113, "done")
    [number] = job["numbers"]
    parts = [int(part["factor"]) ** part["power"] for part in number["factors"]]
    assert math.prod(parts) == 1000003**2 and number["cofactor"] == str(M127)

    shown = server.adit("factor", "1000003*(2^127-1)", *ENDLESS, "--b1", 1000).stdout
    assert f"  cofactor {M127} (39 digits, probable prime)\n" in shown
    smooth = "1000003*1000033*1000037*1000039"
    shown = server.adit("factor", smooth, "--b1", "1e5", "--curves", 2, *flags).stdout
    assert "as 2 of them found all its primes at once: try a smaller --b1" in shown
    shown = server.adit("factor", "1000003^6", *ENDLESS, "--b1", 2).stdout
    assert "factor   1000003^5 (7 digits, probable prime)" in shown
    assert "cofactor 1000003 (7 digits, probable prime)" in shown


def test_a_worker_mines_before_and_after_and_its_curves_are_no_hashes(farm):
    server = farm.server(*STEADY, "--share-difficulty", 300)
    worker = farm.worker(server.url, "--report-seconds", 1)

    def mines():
        before = server.get("/v1/pool")["shares"]["accepted"]
        until(lambda: server.get("/v1/pool")["shares"]["accepted"] > before)

    def busy_without_hashes():
        return server.sql("SELECT 1 FROM samples WHERE hashes = 0 AND busy > 0")

    mines()
    assert not busy_without_hashes()
    job = server.adit("factor", HARD, *ENDLESS, "--no-wait").stdout.strip()
    until(busy_without_hashes)
    until(lambda: re.search(r"FACTORING.*\n.* running +yes ", server.adit("workers").stdout))
    # A posted job of higher priority comes between two batches.
    assert server.job(server.post_job(10, priority=1), wait=60)["state"] == "done"
    assert "cancelled" in server.adit("jobs", "cancel", job).stdout
    mines()
    worker.stop()
    assert re.search(r"stopped: ecm [1-9]\d* curves", worker.log())
    assert "cut short" not in worker.log()


def test_factors_show_as_they_come_and_a_cancelled_job_keeps_them(farm, server, worker):
    saved = farm.folder / "saved"
    flags = ["--b1", 1000, "--curves", "1e6", "--first-sigma", 1000, "--save", saved]
    waiting = farm.start(command(server, "factor", "1000003*(2^107-1)*(2^127-1)", *flags))
    job = waiting.logged(r"Posted (\w+)\. Ctrl-C leaves it running")[1]
    waiting.logged(r"Found a factor of 1000003\*.*: 1000003\n")
    server.adit("jobs", "cancel", job)
    assert waiting.process.wait(60) == 1
    assert f"cofactor {HARD} " in waiting.log() and "the job was cancelled" in waiting.log()
    assert f"N={HARD};" in saved.read_text()
    assert "it exists" in server.adit("jobs", "residues", job, "--save", saved, status=1).stderr


def test_a_terminal_shows_progress_and_ctrl_c_leaves_the_job_running(farm, server, stack):
    waiting = stack.enter_context(Terminal(command(server, "factor", HARD, *ENDLESS)))
    waiting.shows(r"^0.0% done, 0 of 1000000 curves stored, no progress yet\Z")
    flags = ["--token-file", server.data / "worker.token", "--name", "rig", "--devices", "cpu"]
    flags += ["--server", server.url, "--threads", 1, "--algo", "ecm"]
    status_line = stack.enter_context(Terminal([BIN / "adit-worker", *flags]))
    status_line.shows(r"^cpu   factoring +[\d.]+ curves/s +[\d.]+% busy  batch \d+% done\Z")
    waiting.shows(r"\APosted .*\n[\d.]+% done, \d+ of 1000000 curves stored, [\d.]+ \w+ left\Z")
    waiting.type("\x03")
    assert waiting.ends() == -signal.SIGINT and len(waiting.lines()) == 1
    assert server.get("/v1/jobs")["jobs"][0]["state"] == "running"


def test_a_file_reads_as_people_save_it(farm, server):
    path = farm.folder / "my numbers.txt"
    lines = [
        "\ufeff# Two of them",
        "",
        " 2 ^ 499 - 1\t// Mersenne",
        "\t",
        "// Then",
        "0XfFfFfFfFfF",
    ]
    for ending in "\r\n", "\r":
        path.write_bytes(ending.join(lines).encode())
        job = server.adit("factor", path, *ENDLESS, "--no-wait", "--json").stdout
        numbers = server.job(json.loads(job)["job"])["numbers"]
        assert [int(number["value"]) for number in numbers] == [2**499 - 1, 2**40 - 1]


def test_mistakes_are_named_and_nothing_is_posted(farm, server):
    def refusal(*arguments, status=1):
        return server.adit("factor", *arguments, status=status).stderr

    path = farm.folder / "numbers"
    for text, cause in [
        ("2^499-1\r\n\r\n7/2\r\n", "numbers, line 3: the number has a division that leaves"),
        ("2^99\n9^(9^9)\n", "line 2: the number is too large: it passes 65536 bits at character 2"),
        ("// None.\n", "numbers holds no number"),
        ("2^67-1\n" * 1001, "more than 1000 numbers"),
        (f"{2**2000 - 1}\n" * 500, "more than 250000 characters of numbers"),
        ("2^67-1".encode("utf-16-le").decode(), "is not UTF-8 text"),
    ]:
        path.write_text(text)
        assert cause in refusal(path, "--digits", 20)
    assert '"none.txt" is no file, and as a number' in refusal("none.txt", "--digits", 20)
    assert "--b1 must be a whole number" in refusal(HARD, "--b1", "11M", status=2)
    assert "--stop must be all, first or factored" in refusal(HARD, *ENDLESS, "--stop", "lowest")
    assert "it exists" in refusal(HARD, *ENDLESS, "--save", path)
    assert "No such file" in refusal(HARD, *ENDLESS, "--save", farm.folder / "no" / "file")
    assert "--no-wait" in refusal(HARD, *ENDLESS, "--save", farm.folder / "new", "--no-wait")
    assert server.get("/v1/jobs")["jobs"] == []
