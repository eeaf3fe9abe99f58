"""The manual's links lead somewhere, its commands exist, and its programs work."""

import json
import re
import shlex
import subprocess
import sys

import manual
import pytest
from fakes import gpus
from harness import ROOT, run, until

pytestmark = pytest.mark.heavy


def test_every_link_has_its_page_and_its_heading_and_the_readme_lists_every_page():
    for name, page in manual.PAGES.items():
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", manual.prose(name)):
            target = page.parent / path if path else page
            assert target.exists(), f"{name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.+)", manual.prose(target.stem), re.M)
                anchors = [
                    re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
                ]
                assert anchor in anchors, f"{name}: {path}#{anchor}"
        assert name == "README" or f"(docs/{page.name})" in manual.prose("README")


def test_every_flag_in_an_example_is_one_that_its_program_has():
    pages = {name: run(name, "--manual").stdout for name in ("adit", "adit-server", "adit-worker")}
    text = "".join(manual.commands(*manual.PAGES)).replace("\\\n", "")
    starts = r"(?:^ +(?:\$ |sudo |\S+/bin/)?|[|;(] ?(?:sudo )?|-- )"
    lines = re.findall(rf"{starts}(adit(?:-server|-worker)?) ([^|;\n]*)", text, re.M)
    assert len(lines) > 60
    for program, rest in lines:
        known = set(re.findall(r"--[\w-]+", pages[program].replace("\\-", "-").replace("\\&", "")))
        assert set(re.findall(r"--[\w-]+", rest)) <= known, f"{program} {rest}"


def test_the_protocols_worker_mines_and_finishes_a_posted_job(farm):
    server = farm.server("--algo", "sia", "--devnet-nonce-factor", 1009)
    (source,) = manual.listings("protocol", "python")
    worker = farm.start([sys.executable, "-c", source, server.url, server.data / "worker.token"])
    try:
        until(lambda: server.list_all("blocks"))
        terms = {"algo": "sia", "template": "5a" * 80, "start": "00" * 8, "count": "250000"}
        job = server.job(server.post_job(2**14, **terms, stop="all"), wait=60)
    finally:
        worker.kill()
    flags = [f"--{key}={value}" for key, value in terms.items()]
    offsets = run(
        "adit-worker", "search", *flags, f"--target={(2**256 - 1) >> 14:064x}", "--devices=cpu"
    )
    assert job["state"] == "done"
    found = sorted(int(solution["nonce"], 16) for solution in job["solutions"])
    assert found == list(map(int, offsets.stdout.split())) != []
    (example,) = server.list_all("workers")
    assert example["reported_hashrate"] and not example["shares"]["low_difficulty"]


def test_the_example_of_an_algorithm_passes_its_known_answer_and_runs(tmp_path):
    sources = []
    for listing in manual.listings("algorithms", "c"):
        sources.append(tmp_path / listing.split()[1])
        sources[-1].parent.mkdir(parents=True, exist_ok=True)
        sources[-1].write_text(listing)
    table = re.sub(r"(define EACH_ALGO.*)", r"\1 ALGO(toy)", (ROOT / "kernels/table.h").read_text())
    (tmp_path / "kernels/table.h").write_text(table)
    gpus.build(tmp_path, *sources, ROOT / "kernels/algo.c", ROOT / "kernels/kernel.c")
    flags = shlex.split("bench --algo toy --devices cpu --kernel portable --seconds 0.1 --json")
    result = json.loads(subprocess.check_output([tmp_path / "adit-worker", *flags]))
    assert result["algo"] == "toy" and result["per_second"] > 0
