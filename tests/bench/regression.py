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

sys.path.insert(0, str(Path(__file__).parents[1]))
from harness import ROOT, run

KEPT = ["algo", "device", "model", "driver", "kernel", "block", "grid", "registers"]
LEAST_DROP = 0.01  # Runs in one sitting agree more closely than two sittings do.


def commit():
    command = ["git", "-C", ROOT, "describe", "--always", "--dirty", "--abbrev=12"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None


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
        figures = {"per_second": statistics.median(speeds), "spread": statistics.stdev(speeds)}
        yield {key: runs[0][key] for key in KEPT} | figures


def name(result):
    return f"{result['algo']} on {result['device']} ({result['model']})"


def has_dropped(then, now):
    """Prints the comparison. The noise is three standard deviations of both records' runs."""
    if not now:
        print(f"{name(then)} is in the earlier record, and was not measured")
        return True
    noise = max(3 * math.hypot(then["spread"], now["spread"]) / then["per_second"], LEAST_DROP)
    change = now["per_second"] / then["per_second"] - 1
    dropped = change < -noise
    print(f"{name(now)}: {change:+.2%}, noise {noise:.2%}: {'SLOWER' if dropped else 'ok'}")
    for key in KEPT:
        if then[key] != now[key]:
            print(f"  {key} was {then[key]}, and is {now[key]}")
    return dropped


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", type=Path, metavar="FILE", help="write this run's record")
    parser.add_argument("--against", type=Path, metavar="FILE", help="compare with this record")
    parser.add_argument("--devices", default="auto")
    parser.add_argument("--runs", type=int, default=5, choices=range(2, 101), metavar="N")
    parser.add_argument("--seconds", type=float, default=2, help="of each run")
    options = parser.parse_args()
    try:
        earlier = json.loads(options.against.read_bytes())["results"] if options.against else []
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"cannot read the record {options.against}: {error}")

    results = {name(result): result for result in measure(options)}
    for title, result in results.items():
        print(f"{title}: {result['per_second'] / 1e6:.1f} MH/s, {result['kernel']} kernel")
    if options.record:
        record = {"commit": commit(), "time": datetime.now(UTC).isoformat(timespec="seconds")}
        options.record.write_text(json.dumps(record | {"results": [*results.values()]}, indent=2))
    return sum(has_dropped(then, results.get(name(then))) for then in earlier) > 0


if __name__ == "__main__":
    sys.exit(main())
