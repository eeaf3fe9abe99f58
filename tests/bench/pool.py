#!/usr/bin/env python3
"""Measures one device mining the devnet through a real server, beside its own `bench`."""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from harness import Farm, cpu_seconds, run, until


def mine(farm, algo, flags, seconds):
    server = farm.server("--algo", algo, "--devnet-block-seconds", 8, "--devnet-nonce-factor", 1009)
    worker = farm.worker(server.url, *flags)
    until(lambda: server.list_all("workers"))
    pids = [worker.process.pid, *worker.children()]
    before = cpu_seconds(pids)
    time.sleep(seconds)
    host_cpu = (cpu_seconds(pids) - before) / seconds
    worker.stop()
    return server.get("/v1/pool"), worker.log(), host_cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--device", default="0")
    parser.add_argument("--algo", default="qpow")
    options = parser.parse_args()
    flags = ["--algo", options.algo, "--devices", options.device, "--threads", os.cpu_count()]

    bench = json.loads(run("adit-worker", "bench", "--json", *flags).stdout)
    with tempfile.TemporaryDirectory() as folder, Farm(Path(folder)) as farm:
        pool, log, host_cpu = mine(farm, options.algo, flags, options.seconds)
    hashes, elapsed = re.search(r"stopped: .* (\d+) hashes in (\S+) s", log).groups()
    false_hits, switches, mean, longest, replaced = re.search(
        r"stopped: .* (\d+) false hits; (\d+) .* mean (\S+) ms, longest (\S+) ms; (\S+)%",
        log,
    ).groups()
    current = int(hashes) / float(elapsed) * (1 - float(replaced) / 100)
    busy = pool["duty_cycle"] + pool["idle"]["stale"]
    interval = [(bound or 0) / 1e6 for bound in pool["hashrate_interval"].values()]

    print(f"{bench['model']}, {bench['kernel']} kernel, {elapsed} s")
    print(f"bench                   {bench['per_second'] / 1e6:.1f} MH/s")
    print(f"hashes on current jobs  {current / bench['per_second']:.2%} of bench")
    print(f"proven by shares        {interval[0]:.1f} to {interval[1]:.1f} MH/s")
    print(f"device busy             {busy:.3%}")
    print(f"job switches            {switches}: mean {mean} ms, longest {longest} ms")
    print(f"host CPU                {host_cpu:.2%} of a core")
    print(f"blocks                  {pool['blocks']}")
    print(f"claims                  {pool['shares']}; {false_hits} false hits")


if __name__ == "__main__":
    main()
