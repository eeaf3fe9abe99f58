#!/usr/bin/env python3
"""Times a factoring job through a real server, from its posting until every result is stored."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from harness import Farm

# Products of two primes, so that no curve finds a factor.
NUMBERS = {500: "(2^250-207)*(2^250-407)", 1000: "(2^500-863)*(2^500-1485)"}


def time_job(server, number, curves, b2):
    order = {"algo": "ecm", "numbers": [number], "b1": 50000, "b2": b2, "curves": curves}
    began = time.monotonic()
    job = server.expect(201, "POST", "/v1/jobs?wait_seconds=110", order)
    assert job["state"] == "done", job
    return time.monotonic() - began, job["job"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="0")
    parser.add_argument(
        "--curves", type=int, default=400_000, help="at 500 bits; 1,000 has a quarter"
    )
    parser.add_argument("--b2", default="0", help="the bound of stage 2, such as 5e6; 0 for none")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Farm(Path(folder)) as farm:
        server = farm.server("--upstream", "none")
        flags = ["--algo", "ecm", "--devices", options.device, "--threads", os.cpu_count()]
        farm.worker(server.url, *flags)
        time_job(server, NUMBERS[500], 1, options.b2)  # The worker is tuned meanwhile.
        for bits, number in NUMBERS.items():
            many = options.curves * 500**2 // bits**2
            for curves in min(many, 1000), many:
                seconds, job = time_job(server, number, curves, options.b2)
                print(f"{bits} bits: {curves} curves in {seconds:.2f} s, {curves / seconds:.0f}/s")
            began = time.monotonic()
            lines = server.text(f"/v1/jobs/{job}/residues").count("\n")
            print(f"{lines} save lines in {time.monotonic() - began:.2f} s")


if __name__ == "__main__":
    main()
