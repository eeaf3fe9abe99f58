#!/usr/bin/env python3
"""Times grinding as a prover sees it: one request, on a kept connection, until its nonce."""

import argparse
import http.client
import json
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from harness import Farm, run, until


def time_jobs(server, bits, stop, count):
    """Each seed is new, and the prover rests a little between them."""
    seeds = random.Random(f"{bits} {stop}")
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    headers = {"Authorization": f"Bearer {server.admin_token}"}
    for _ in range(count):
        time.sleep(seeds.uniform(0.005, 0.015))
        job = {"algo": "rpx", "rule": "lambda_vm", "seed": seeds.randbytes(32).hex()}
        body = json.dumps(job | {"bits": bits, "stop": stop}).encode()
        began = time.monotonic()
        connection.request("POST", "/v1/jobs?wait_seconds=60", body, headers)
        answer = json.load(connection.getresponse())
        yield 1000 * (time.monotonic() - began)
        assert answer["solutions"], answer
    connection.close()


def measure(farm, options):
    mining = ["--devnet-difficulty", 10**18] if options.mining else ["--upstream", "none"]
    server = farm.server(*mining)
    flags = ["--devices", options.device, "--threads", os.cpu_count(), "--report-seconds", 1]
    farm.worker(server.url, *flags)
    until(lambda: server.list_all("shares" if options.mining else "workers"), 180)
    list(time_jobs(server, options.bits[0], "first", 10))
    print("bits  stop     median    mean    90%  longest, ms")
    for bits in options.bits:
        for stop in "first", "lowest":
            times = sorted(time_jobs(server, bits, stop, options.jobs))
            print(
                f"{bits:4}  {stop:6} {statistics.median(times):8.2f}{statistics.mean(times):8.2f}"
                f"{times[len(times) * 9 // 10]:7.2f}{times[-1]:9.2f}"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bits", type=int, nargs="+", default=[8, 12, 16, 20, 24])
    parser.add_argument("--jobs", type=int, default=101, help="of each size and stop")
    parser.add_argument("--device", default="0")
    parser.add_argument("--mining", action="store_true", help="between the jobs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Farm(Path(folder)) as farm:
        measure(farm, options)
    for threads in 1, os.cpu_count():
        flags = ["--algo", "rpx", "--devices", "cpu", "--threads", threads, "--seconds", 1]
        bench = json.loads(run("adit-worker", "bench", "--json", *flags).stdout)
        speed = bench["per_second"] / 1e6
        print(f"on {threads} CPU threads, {bench['kernel']} makes {speed:.2f} million a second")


if __name__ == "__main__":
    main()
