"""`adit factor` alone finishes the job: both stages, the search by size, and its page."""

import json
import re
import shlex
import signal
import subprocess

import manual
import pytest
from harness import BIN, until
from scripted_curves import HARD, M61, M89, M127, M521, Worker
from terminal import Terminal

P12, P15 = 110154551021, 678815370353881
SIGMA = ["--first-sigma", 1000]


@pytest.fixture
def server(farm):
    return farm.server("--upstream", "none")


@pytest.fixture
def worker(farm, server):
    return farm.worker(server.url, "--algo", "ecm")


def command(server, *arguments):
    return [BIN / "adit", "--server", server.url, "--data", server.data, *arguments]


def posted(server, *arguments):
    return json.loads(server.adit("factor", *arguments, "--no-wait", "--json").stdout)


def results(shown):
    """The lines under each number's heading."""
    blocks = (block.splitlines() for block in shown.split("\n\n")[1:])
    return {block[0].split()[0]: [line.strip() for line in block[1:]] for block in blocks}


def parts(lines):
    return [line.split()[1] for line in lines if line.startswith(("factor", "cofactor"))]


def test_stage_2_finds_the_factor_that_stage_1_misses(farm, server, worker):
    number = 1127466919330775078950372218664453440521896977457
    curve = ["factor", number, "--b1", 2000, "--curves", 1, "--first-sigma", 1078]
    found = "  factor   60718675240107991 (17 digits, probable prime, stage 2, sigma 3:1078)\n"
    shown = server.adit(*curve, "--b2", "2e5").stdout
    assert found in shown and re.search(r"^B2 +200000$", shown, re.M)
    assert "after 1 curve:\n  no factor in stage 1\n" in server.adit(*curve, "--b2", 0).stdout
    assert "no factor in either stage\n" in server.adit(*curve, "--b2", 2001).stdout

    assert found not in server.adit(*curve, "--save", farm.folder / "first").stdout
    assert found in server.adit(*curve, "--save", farm.folder / "both", "--b2", "2e5").stdout
    assert (farm.folder / "both").read_text() == (farm.folder / "first").read_text() != ""


def test_flags_choose_between_a_search_and_a_fixed_set_of_curves(server):
    def job(*flags):
        return server.job(posted(server, HARD, *flags)["job"])

    assert job()["search"]["digits"] is None
    search = job("--digits", 30, "--done-digits", 25, "--stop", "first", "--priority", 2)
    assert (search["stop"], search["priority"]) == ("first", 2)
    assert (search["search"]["digits"], search["search"]["done_digits"]) == (30, 25)
    for flags in ["--b1", 2000], ["--curves", 7], ["--b2", "AUTO"], ["--stop", "all"]:
        fixed = job("--digits", 20, *flags)
        assert fixed["search"] is None and fixed["b2"] > fixed["b1"]
    assert job("--b1", 2000, "--curves", 7, "--b2", 0)["b2"] == 0


def test_flags_that_contradict_each_other_are_named(server):
    for flags, cause in [
        ("--b1 1000", "with --b1, give --b1 and --curves, or --digits"),
        ("--b2 1e6", "with --b2, give --b1 and --curves, or --digits"),
        ("--stop all", "with --stop all, give --b1 and --curves, or --digits"),
        ("--digits 30 --done-digits 30", "--done-digits must be less than --digits"),
        ("--digits 30 --done-digits 20 --curves 9", "--done-digits is for a search, and --curves"),
        ("--b1 1000 --b2 1000 --curves 1", "b2 must be 0, or above b1"),
    ]:
        assert cause in server.adit("factor", HARD, *flags.split(), status=1).stderr
    for b2 in "5M", "-1", "2e13":
        refusal = server.adit("factor", HARD, "--b2", b2, status=2).stderr
        assert re.search(r"--b2 must be a whole number .*, or auto", refusal)
    assert server.get("/v1/jobs")["jobs"] == []


def test_with_no_bounds_it_climbs_until_the_number_is_factored(server, worker):
    shown = server.adit("factor", f"1000003*{P12}*{P15}*(2^127-1)", *SIGMA).stdout
    [lines] = results(shown).values()
    assert parts(lines) == [str(part) for part in (1000003, P12, P15, M127)] and len(lines) == 4
    assert re.search(r"\(15 digits, probable prime, stage [12], sigma 3:\d+\)", lines[2])
    assert lines[3].endswith("(39 digits, probable prime)")


def test_a_search_ends_at_digits_and_says_how_far_it_went(farm, server, worker):
    (farm.folder / "numbers").write_text(f"{HARD}\n{1000003 * HARD}\n")
    shown = server.adit("factor", farm.folder / "numbers", "--digits", 12, *SIGMA).stdout
    whole, split = results(shown).values()
    assert whole == ["no factor in a search to 12 digits"]
    assert parts(split) == ["1000003", str(HARD)]
    assert split[-1] == "no other factor in a search to 12 digits"
    job = re.search(r"^Job +(\w+)", shown)[1]
    assert server.adit("jobs", "show", job).stdout == shown
    assert server.adit("jobs", "follow", job).stdout == shown

    flags = ["--digits", 12, "--stop", "first", *SIGMA]
    shown = server.adit("factor", farm.folder / "numbers", *flags).stdout
    whole, split = results(shown).values()
    assert whole == ["no factor in a search to 12 digits"] and "search" not in split[-1]


def test_every_command_shows_how_far_a_search_has_got(farm, server):
    job = posted(server, HARD, "--done-digits", 25)["job"]
    until(lambda: server.job(job)["search"]["next_digits"])
    line = "Factors of up to 25 digits ruled out; 30 digits next\n"
    assert server.adit("jobs").stdout.endswith(f"\n{job}: {line}")
    assert re.search(f"^Progress +{line}", server.adit("jobs", "show", job).stdout, re.M)
    following = farm.start(command(server, "jobs", "follow", job))
    following.logged(line)
    assert "no factor in a search to 25 digits" in server.adit("jobs", "cancel", job).stdout
    assert following.process.wait(60) == 1
    assert "ruled out" not in server.adit("jobs").stdout


def test_a_terminal_shows_each_factor_and_one_line_of_progress(server, worker, stack):
    number = "1000003*(2^521-1)*(2^607-1)"
    waiting = stack.enter_context(Terminal(command(server, "factor", number, *SIGMA)))
    waiting.shows(
        r"\APosted .*\nFound a factor of 1000003\*.*: 1000003\n"
        r"Factors of up to \d+ digits ruled out; \d+ digits in [\d.]+ \w+\Z"
    )
    waiting.type("\x03")
    assert waiting.ends() == -signal.SIGINT and len(waiting.lines()) == 2


def test_a_decline_is_shown_once_with_its_reason(farm, server):
    def decline(name):
        worker = Worker(server, name)
        worker.progress(until(lambda: worker.take(stage2=1)), release=True, declined="needs 9%s")
        return f"{name}: needs 9%s\n"

    waiting = farm.start(command(server, "factor", HARD, "--b1", "4e9", "--curves", 1))
    job = waiting.logged(r"Posted (\w+)")[1]
    first = decline("rig/gpu0")
    waiting.logged(f"Declined by {first}")
    waiting.logged(f"Declined by {decline('rig/gpu1')}")
    assert f"\n{job}: Declined by {first}" in server.adit("jobs").stdout
    assert re.search(f"^Declined by +{first}", server.adit("jobs", "show", job).stdout, re.M)
    server.adit("jobs", "cancel", job)
    assert waiting.process.wait(60) == 1 and waiting.log().count(first) == 1


@pytest.mark.parametrize("flags", [[], ["--b1", 1000, "--curves", 9]], ids=["search", "bounds"])
def test_primes_and_small_factors_need_no_worker(farm, server, flags):
    expected = {
        "2": [],
        "2^127-1": [],
        "8051": ["83", "97"],
        "2^100": ["2^99", "2"],
        "6*(2^61-1)": ["2", "3", str(M61)],
        "1000003*1000033": ["1000003", "1000033"],
        "53^2*4973*(2^89-1)": ["53^2", "4973", str(M89)],
    }
    (farm.folder / "numbers").write_text("\n".join(expected))
    shown = server.adit("factor", farm.folder / "numbers", *flags).stdout
    assert {number: parts(lines) for number, lines in results(shown).items()} == expected
    assert "\n2 (1 digit):\n  probable prime\n\n2^127-1 (39 digits):\n  probable prime\n" in shown
    assert not re.search("composite|sigma 3|after", shown)


def test_a_list_of_mixed_sizes_is_factored_around_its_prime(server, worker):
    expected = {
        "1000033*(2^521-1)": [1000033, M521],
        "2^89-1": [],
        "42": [2, 3, 7],
        f"4*1000003*{P12}*(2^61-1)": ["2^2", 1000003, P12, M61],
        "1000003*(2^127-1)": [1000003, M127],
    }
    factor = list(map(str, command(server, "factor", "-", *SIGMA)))
    shown = subprocess.check_output(factor, input="\n".join(expected), text=True, timeout=300)
    found = {number: parts(lines) for number, lines in results(shown).items()}
    assert found == {number: list(map(str, primes)) for number, primes in expected.items()}
    assert results(shown)["2^89-1"] == ["probable prime"] and "composite" not in shown


def test_the_manuals_example_finds_what_it_shows(server, worker):
    (example,) = (block for block in manual.commands("factoring") if block.startswith("    $ "))
    shown = server.adit(*shlex.split(example.splitlines()[0])[4:], *SIGMA).stdout
    part = r"(?:co)?factor +\d+ \(\d+ digits, probable prime"
    assert re.findall(part, shown) == re.findall(part, example) != []


def test_the_manuals_tables_are_what_digits_chooses(server):
    def table(heading):
        rows = re.search(rf"^{re.escape(heading)}\n.*\n((?:\|.*\n)+)", page, re.M)[1]
        rows = rows.replace(",", "").splitlines()
        return [[int(float(cell)) for cell in row.strip("|").split("|")] for row in rows]

    def chosen(digits, b2, keys):
        job = server.job(posted(server, HARD, "--digits", digits, "--b2", b2)["job"])
        return [digits, *(job[key] for key in keys)]

    page, sizes = manual.prose("factoring"), range(20, 66, 5)
    ours = [chosen(digits, "auto", ["b1", "b2", "curves"]) for digits in sizes]
    assert table("| Digits | B1 | B2 | Curves |") == ours
    theirs = [chosen(digits, 0, ["b1", "curves"]) for digits in sizes]
    assert table("| Digits | B1 | Curves |") == theirs
