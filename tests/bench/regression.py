#!/usr/bin/env python3
"""Records the tuned speed of every algorithm, and fails on a drop from an earlier record."""

import argparse
import json
import math
import statistics
import subprocess
import sys
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from harness import ROOT, run

KEPT = ["algo", "device", "model", "driver", "kernel", "block", "grid", "registers"]
LEAST_DROP = 0.01  # Records differ by this much, however closely each one's runs agree.
MOST_NOISE = 0.05  # Past this a comparison could hide a real drop, and so it fails.


def commit():
    command = ["git", "-C", ROOT, "describe", "--always", "--dirty", "--abbrev=12"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None


def summarise(speeds):
    """The median, and a standard deviation that one disturbed run does not move."""
    median = statistics.median(speeds)
    spread = 1.4826 * statistics.median(abs(speed - median) for speed in speeds)
    return {"per_second": median, "spread": spread}


def measure(options):
    lines = defaultdict(list)
    for _ in range(options.runs):
        flags = ["--devices", options.devices, "--seconds", options.seconds]
        for line in map(
            json.loads, run("adit-worker", "bench", "--json", *flags).stdout.splitlines()
        ):
            lines[line["algo"], line["device"]].append(line)
    for runs in lines.values():
        speeds = [line["per_second"] for line in runs]
        yield {key: runs[0][key] for key in KEPT} | summarise(speeds)


def name(result):
    return f"{result['algo']} on {result['device']} ({result['model']})"


def passes(then, now):
    """Prints the comparison. The noise is three standard deviations of both records' runs."""
    if not now:
        print(f"{name(then)} is in the earlier record, and was not measured")
        return False
    noise = max(3 * math.hypot(then["spread"], now["spread"]) / then["per_second"], LEAST_DROP)
    change = now["per_second"] / then["per_second"] - 1
    verdict = "ok"
    if change < -noise:
        verdict = "SLOWER"
    elif noise > MOST_NOISE and change < noise:
        verdict = "TOO NOISY to tell"
    print(f"{name(now)}: {change:+.2%}, noise {noise:.2%}: {verdict}")
    for key in KEPT:
        if then[key] != now[key]:
            print(f"  {key} was {then[key]}, and is {now[key]}")
    return verdict == "ok"


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", type=Path, metavar="FILE", help="write this run's record")
    parser.add_argument("--against", type=Path, metavar="FILE", help="compare with this record")
    parser.add_argument("--devices", default="auto")
    parser.add_argument("--runs", type=int, default=5, choices=range(2, 101), metavar="N")
    parser.add_argument("--seconds", type=float, default=2, help="of each run")
    options = parser.parse_args()
    if options.record and not options.record.parent.is_dir():
        parser.error(f"there is no folder {options.record.parent}")
    try:
        earlier = json.loads(options.against.read_bytes())["results"] if options.against else []
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read {options.against} as a record: {error}")
    return options, earlier


def main():
    options, earlier = parse_options()
    try:
        results = {name(result): result for result in measure(options)}
    except AssertionError as error:
        return str(error).strip()
    for title, result in results.items():
        print(f"{title}: {result['per_second'] / 1e6:.1f} MH/s, {result['kernel']} kernel")
    failures = sum(not passes(then, results.get(name(then))) for then in earlier)
    # A failing run does not get to replace the record that it failed against.
    if options.record and not (failures and options.record.resolve() == options.against.resolve()):
        record = {"commit": commit(), "time": datetime.now(UTC).isoformat(timespec="seconds")}
        options.record.write_text(json.dumps(record | {"results": [*results.values()]}, indent=2))
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
