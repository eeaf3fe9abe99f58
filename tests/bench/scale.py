#!/usr/bin/env python3
"""Shows how the coordinator's costs grow with the farm, for simulated workers at a real pace."""

import argparse
import asyncio
import contextlib
import multiprocessing
import os
import re
import resource
import socket
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from crowd import HOST, Connection, Crowd, Worker
from harness import Farm, cpu_seconds, node_section, until
from new_job import long_poll, time_one
from standin.node import Node

SHARE_SECONDS, JOB_SECONDS = 5, 8

CONNECTIONS = 3  # For each worker, as far as the limit on descriptors lets them have.

# The grace lets the crowd claim on its first leases, so that jobs can be timed apart from it.
FLAGS = ["--share-difficulty", 1, "--grace-seconds", 600]

COLUMNS = [
    "workers", "connections", "shares/s", "CPU %", "peak MB", "GB/day", "MB/s written",
    "switch ms", "longest", "claim ms", "99% ms", "/v1/pool ms",
]  # fmt: skip


class Pace:
    """Sends the workers' claims and reports. It acts as one Connection, and pools several."""

    repeated = False

    def __init__(self, server, connections):
        self.crowd, self.free, self.waits = Crowd(server, SHARE_SECONDS), asyncio.Queue(), []
        for _ in range(connections):
            self.free.put_nowait(Connection(self.crowd, server.worker_token))

    async def call(self, path, body):
        connection, began = await self.free.get(), time.monotonic()
        reply = await connection.call(path, body)
        if path == "/v1/claims":
            self.waits.append(1000 * (time.monotonic() - began))
        self.free.put_nowait(connection)
        return reply

    async def work(self, number):
        worker = Worker(self.crowd, number)
        await self.crowd.search()
        worker.lease = await self.call("/v1/work", {"worker": worker.name, "algos": ["qpow"]})
        await asyncio.gather(worker.keep_claiming(self), worker.keep_reporting(self))

    async def run(self, workers, pipe):
        """The parent says when to start and stop counting, and gets back each claim's latency."""
        async with asyncio.TaskGroup() as tasks:
            for number in range(workers):
                tasks.create_task(self.work(number))
            await asyncio.to_thread(pipe.recv)
            self.waits.clear()
            await asyncio.to_thread(pipe.recv)
            pipe.send(self.waits)
            self.crowd.claiming = False


def simulate(server, workers, connections, pipe):
    os.nice(5)
    asyncio.run(Pace(server, connections).run(workers, pipe))


def meters(server):
    pages, size = (server.sql(f"PRAGMA {name}")[0][0] for name in ("page_count", "page_size"))
    written = int(re.search(r"^write_bytes: (\d+)", (server.proc / "io").read_text(), re.M)[1])
    return time.monotonic(), cpu_seconds([server.process.pid]), pages * size, written


def switch_jobs(server, node, polls, count):
    for _ in range(count):
        due, job = time.monotonic() + JOB_SECONDS, server.lease_of(node, "rig0/gpu0")["job"]
        for number, connection in enumerate(polls):
            connection.sendall(long_poll(server, number, job))
        yield time_one(node, polls)
        time.sleep(max(0, due - time.monotonic()))


def time_overview(server):
    began = time.monotonic()
    server.get("/v1/pool")
    return 1000 * (time.monotonic() - began)


def measure(server, node, workers, jobs, descriptors):
    server.lease_of(node, "rig0/gpu0")
    connections = min(CONNECTIONS * workers, descriptors)
    pipe, theirs = multiprocessing.Pipe()
    arguments = server, workers, connections - workers, theirs
    crowd = multiprocessing.Process(target=simulate, args=arguments, daemon=True)
    crowd.start()
    with contextlib.ExitStack() as stack:
        dial = socket.create_connection
        polls = [stack.enter_context(dial((HOST, server.port))) for _ in range(workers)]
        list(switch_jobs(server, node, polls, 3))
        until(lambda: server.get("/v1/pool")["workers_online"] >= workers)
        pipe.send("begin")
        before = meters(server)
        switches = list(switch_jobs(server, node, polls, jobs))
        seconds, cpu, grown, written = (b - a for a, b in zip(before, meters(server), strict=True))
        pipe.send("end")
        waits = sorted(pipe.recv())
        overview = statistics.median(time_overview(server) for _ in range(3))
        crowd.join()
    assert crowd.exitcode == 0
    return [
        workers, connections, len(waits) / seconds, 100 * cpu / seconds, server.megabytes("VmHWM"),
        86400 * grown / seconds / 1e9, written / seconds / 1e6, statistics.median(switches),
        max(switches), statistics.median(waits), waits[int(0.99 * len(waits))], overview,
    ]  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 10, 100, 1000, 3000, 10000])
    parser.add_argument("--jobs", type=int, default=8, help=f"of {JOB_SECONDS} s, for each size")
    options = parser.parse_args()
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    print(*(f"{name:>12}" for name in COLUMNS))
    for workers in options.workers:
        with (
            tempfile.TemporaryDirectory() as folder,
            Node(folder, difficulty=5 * 10**14) as node,
            Farm(Path(folder)) as farm,
        ):
            server = farm.pool(node_section(node), *FLAGS)
            row = measure(server, node, workers, options.jobs, descriptors=most - 200)
        print(
            *(f"{value:>12,.{2 if value < 100 and value % 1 else 0}f}" for value in row), flush=True
        )


if __name__ == "__main__":
    main()
