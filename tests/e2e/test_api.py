"""The API as its description and its manual give it."""

import csv
import io
import json
import os
import re
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta, timezone
from urllib.parse import quote

import manual
import pytest
from checked_server import OPENAPI
from fakes.webhook import Webhook
from harness import ROOT, blocks_in, nonce_hex, until
from pytest import approx

LISTS = [
    "accounts", "alerts", "balances", "batches", "blocks", "entries", "jobs", "payments", "payouts",
    "prices", "report", "shares", "tokens", "upstreams", "workers",
]  # fmt: skip
COMMANDS = {
    "balances": "payouts due",
    "batches": "payouts batches",
    "entries": "ledger",
    "tokens": "token list",
}


@pytest.fixture
def server(farm, stack):
    """It has at least two of most things, and no more than a page of any."""
    server = farm.server(
        "--share-difficulty", 1, "--devnet-difficulty", 20, "--alert-seconds", 0.2,
        "--alert-disk-gb", 0, "--webhook", stack.enter_context(Webhook()).url,
        "--upstream", "devnet",
    )  # fmt: skip
    for account in "ann", "bob":
        token = server.token(account)
        lease = server.lease(f"{account}/gpu0", token=token)
        server.claim(lease, range(blocks_in(lease, 20)[0] + 1)[-3:], token)
        [balance] = server.list_all("balances", f"account={account}")
        payment = {"account": account, "chain": "devnet", "amount": balance["due"]}
        server.expect(200, "POST", "/v1/batches", {"chain": "devnet"})
        server.expect(
            200, "POST", "/v1/prices", {"kind": "electricity", "value": 0.1, "account": account}
        )
        server.expect(200, "POST", "/v1/payments", payment | {"reference": "=1+1"})
    readings = {"celsius": 61.5, "watts": 500, "throttles": ["power", "thermal"]}
    server.report("rig1/gpu0", 10, 10, device='@SUM(A1), "x"', fault="-2+3", **readings)
    for _ in range(2):
        job = server.post_job(1, count="3", stop="all")
        server.claim(server.lease("rig1/gpu1"), range(3), searched="3")
    assert server.job(job)["state"] == "done"
    until(lambda: len(server.list_all("alerts")) == 3)
    return server


def flat(row, prefix=""):
    """A row's cells, by their columns' names."""
    for key, value in row.items():
        if isinstance(value, dict):
            yield from flat(value, f"{key}.")
        else:
            yield prefix + key, " ".join(value) if isinstance(value, list) else value


def assert_same(text, rows):
    lines = list(csv.DictReader(io.StringIO(text, newline="")))
    for line, row in zip(lines, rows, strict=True):
        for name, value in flat(row):
            if name == "amount":
                assert line[name] == value
            elif isinstance(value, str):
                assert line[name] == "'" * (value[:1] in set("=+-@")) + value
            elif name.startswith("per_day") and (value is None or not line[name]):
                assert name in line  # An estimate can become known between the two requests.
            elif value is None or isinstance(value, bool):
                assert line[name] == {None: "", True: "true", False: "false"}[value]
            elif not re.search(
                "rate|watts|age|silent|per_day", name
            ):  # Those change from one moment to the next.
                assert float(line[name]) == approx(value)
            else:
                assert float(line[name]) >= 0 or name == "per_day.profit"


def csv_forms(server, name):
    """A list's rows and its forms as CSV, or None if its words changed while they were fetched.

    They can change with time alone: an estimate is unknown while posted jobs are over 1% of it.
    """

    def words(rows):
        return [cell for row in rows for cell in flat(row) if isinstance(cell[1], str)]

    rows = server.get(f"/v1/{name}")[name]
    first, text = server.exchange("GET", f"/v1/{name}?format=CSV&limit=1")
    forms = {"whole": server.text(f"/v1/{name}?format=csv"), "first": text.decode()}
    if cursor := first.getheader("Next-Cursor"):
        forms["rest"] = server.text(f"/v1/{name}?format=csv&cursor={cursor}")
    if name != "report":  # The command gives that in coins.
        forms["command"] = server.adit(*COMMANDS.get(name, name).split(), "--csv").stdout
    return (rows, forms) if words(rows) == words(server.get(f"/v1/{name}")[name]) else None


def test_every_list_is_paged_and_has_all_its_fields_as_csv(server):
    paths = [path for path, verbs in OPENAPI["paths"].items() if "text/csv" in str(verbs)]
    others = ["hashrate", "jobs/{job}", "energy", "report/energy"]
    assert sorted(paths) == sorted(f"/v1/{name}" for name in LISTS + others)
    for name in LISTS:
        rows, forms = until(lambda name=name: csv_forms(server, name))
        assert rows and len(server.list_all(name, "limit=1")) == len(rows)
        assert ("rest" in forms) == (len(rows) > 1)
        for form, text in forms.items():
            assert_same(text, {"first": rows[:1], "rest": rows[1:]}.get(form, rows))

    series = f"/v1/hashrate?from={int(time.time()) - 600}&step=5m&to={int(time.time())}"
    assert_same(server.text(f"{series}&format=csv"), server.get(series)["points"])
    job = server.get("/v1/jobs")["jobs"][0]["job"]
    assert server.text(f"/v1/jobs/{job}?format=csv").split()[1].startswith(nonce_hex(0) + ",")
    assert (
        server.text("/v1/payments?format=csv&to=1h")
        == "time,account,chain,address,amount,reference,payment,state,batch,reason\r\n"
    )


def test_the_command_gives_one_file_of_many_pages(steady):
    server = steady()
    lease = server.lease()
    for first in range(0, 11000, 1000):
        server.claim(lease, range(first, first + 1000))
    lines = server.adit("shares", "--csv").stdout.splitlines()
    assert len(set(lines)) == len(lines) == 11001
    assert server.adit("shares", "--csv", "--limit", 10001).stdout.splitlines() == lines[:10002]


def test_a_csv_page_goes_on_from_its_cursor(steady):
    server = steady()
    names = ["a" * 120 + f"/gpu{number}" for number in range(2)]
    for name in names:
        server.lease(name)
    response, _ = server.exchange("GET", "/v1/workers?format=csv&limit=1")
    rest = server.text(f"/v1/workers?format=csv&limit=1&cursor={response.getheader('Next-Cursor')}")
    assert [name in rest for name in names] == [False, True]


def test_times_are_taken_as_people_write_them(steady):
    server = steady()
    server.claim(server.lease(), range(3))
    server.stop()
    server.sql(
        "UPDATE shares SET time = time - 86400e6 * 2 WHERE id = 1;"
        "UPDATE shares SET time = time - 1200e6 WHERE id = 2"
    )
    server = steady()
    then = datetime.now(UTC) - timedelta(minutes=15)
    india = then.astimezone(timezone(timedelta(hours=5, minutes=30)))
    for text in [
        "15m",
        "-15m",
        "now-15m",
        "900s",
        "15 minutes ago",
        f"{then.timestamp():.0f}",
        india.isoformat(),
        f"{india:%F %R %z}",
        f"{then:%FT%TZ}",
    ]:
        assert len(server.list_all("shares", f"from={quote(text)}")) == 1, text
        assert len(server.list_all("shares", f"to={quote(text)}")) == 2, text
    assert len(server.list_all("shares", f"from={india.isoformat()}")) == 1  # With a bare '+'.
    assert len(server.list_all("shares", f"from={then - timedelta(hours=1):%F}&to=now")) == 2
    assert len(server.adit("shares", "--from", "1h", "--csv").stdout.split()) == 3
    assert server.get("/v1/pool?window=1h30m")["window_seconds"] == 5400
    for text, cause in [
        (f"{then:%FT%R}", "any time zone"),
        ("15", "give a unit"),
        ("1M", "such as 15m"),
        ("01/12/2026", "such as 2026-12-01"),
    ]:
        assert cause in server.expect(400, "GET", f"/v1/shares?from={text}")["error"]["message"]


def test_the_manuals_curl_examples_work(farm, steady):
    server = steady()
    lease = server.lease("rig1/gpu0")
    for first in 0, 1000:
        server.claim(lease, range(first, first + 1000))
    server.claim(lease, [2000])
    server.report("rig1/gpu0", 10, busy_seconds=5)
    (farm.folder / "pool").symlink_to(server.data)
    examples = [block for block in manual.commands("api") if "curl " in block]
    script = "".join(examples).replace("http://127.0.0.1:8390", server.url)
    assert re.findall(r"\w+://\S+", script) == [server.url]
    strict = 'set -eo pipefail; curl() { command curl --noproxy "*" -sS --fail "$@" && echo; }\n'
    shell = subprocess.Popen(
        ["bash", "-c", strict + script], cwd=farm.folder, stdout=subprocess.PIPE, text=True
    )
    job = until(lambda: server.list_all("jobs") or shell.poll() is not None)
    posted = server.lease("other/cpu")
    lowest = blocks_in(posted, 1000)[0]
    server.claim(posted, [lowest], searched=str(lowest + 1))
    printed = [json.loads(line) for line in shell.communicate()[0].split("\n") if line]
    assert shell.returncode == 0 and job
    assert printed[0]["shares"]["accepted"] == 2001 and printed[1]["duty_cycle"] == 0.5
    assert printed[-1] == {"workers": 1}
    assert len(set((farm.folder / "shares.jsonl").read_text().splitlines())) == 2001
    # A day ago is rounded down to its minute, which adds a point.
    assert len((farm.folder / "rig1.csv").read_text().splitlines()) in (1 + 96, 1 + 97)
    assert len(json.loads((farm.folder / "job.json").read_text())["solutions"]) == 1


def test_the_description_has_every_route():
    sources = "".join(path.read_text() for path in (ROOT / "server/http/routes").glob("*.c"))
    table = re.findall(r'\{"([A-Z]+)", "(/.*?)", ACCESS', sources)
    assert set(table) == {
        (verb.upper(), path) for path, verbs in OPENAPI["paths"].items() for verb in verbs
    }


@pytest.mark.slow
def test_schemathesis_finds_no_difference(farm, server):
    result = subprocess.run(
        [
            sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json",
            "--header", f"Authorization: Bearer {server.admin_token}", "--no-color",
            "--checks", "all", "--seed", "1", "--max-examples", "10",
        ],
        env=os.environ | {"SCHEMATHESIS_HOOKS": str(ROOT / "tests/support/schemathesis_hooks.py")},
        cwd=farm.folder, capture_output=True, text=True,
    )  # fmt: skip
    assert result.returncode == 0, result.stdout + result.stderr
    operations = sum(map(len, OPENAPI["paths"].values())) - 1  # It leaves out /openapi.json.
    assert f"Tested: {operations}\n" in result.stdout, result.stdout
