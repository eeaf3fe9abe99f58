#!/usr/bin/env python3
"""Kills the server again and again under load, and then checks every share and every lease."""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from crashes import survive
from harness import Farm


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100, help="and a fifth as many in start-up")
    parser.add_argument("--workers", type=int, default=8)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, Farm(Path(folder)) as farm:
        counts = survive(farm, options.kills, options.workers, options.seed)
    for name, count in counts.items():
        print(f"{count:>9,} {name}")
    print(f"{options.kills} kills: no share was lost or credited twice, and no leases overlap")


if __name__ == "__main__":
    main()
