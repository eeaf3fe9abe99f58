#!/usr/bin/env python3
"""Runs a simulated farm through restarts, and fails if the server grows or loses a share."""

import argparse
import asyncio
import collections
import contextlib
import itertools
import resource
import socket
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from crowd import HOST, Crowd, Miner, Worker, stall, watch
from harness import Farm, node_section
from standin.node import Node

JOB_SECONDS, BLOCK_SECONDS = 8, 30
ROWS_A_RUN = 6
LEAST_MINUTES = 5  # A shorter run is all warm-up, and its growth is not judged.
SLACK = 0.5  # Of a megabyte or a descriptor, in a fifth of a run.

# Sizes are in MB. The heap is the resident memory that no file backs.
Sample = collections.namedtuple("Sample", "run minute rss heap descriptors db wal shares")
HEADING = "run  minute  RSS MB  heap MB  descriptors   db MB  WAL MB     shares"
ROW = "{:>3}{:>8.1f}{:>8.1f}{:>9.1f}{:>13}{:>8.1f}{:>8.1f}{:>11,}"


@contextlib.contextmanager
def kept_port():
    """Reserves a port, by binding it without listening, for the times that the server is down."""
    with socket.socket() as claim:
        claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        claim.bind((HOST, 0))
        yield claim.getsockname()[1]


def take_sample(server, run, began, crowd):
    assert server.process.poll() is None, server.log()[-2000:]
    rss, heap = server.megabytes("VmRSS"), server.megabytes("RssAnon")
    db, wal = ((server.data / name).stat().st_size / 1e6 for name in ("adit.db", "adit.db-wal"))
    minute = (time.monotonic() - began) / 60
    return Sample(run, minute, rss, heap, server.descriptors(), db, wal, crowd.acknowledged)


async def sample_run(server, run, began, crowd, seconds):
    samples = []
    for _ in range(ROWS_A_RUN):
        for _ in range(10):
            await asyncio.sleep(seconds / ROWS_A_RUN / 10)
            samples.append(take_sample(server, run, began, crowd))
        print(ROW.format(*samples[-1]), flush=True)
    return samples


async def grow_chain(node):
    while True:
        await asyncio.sleep(JOB_SECONDS)
        await asyncio.to_thread(node.grow)


async def restart(server, start, kill):
    print("kill -9" if kill else "SIGTERM", flush=True)
    await asyncio.to_thread(server.kill if kill else server.stop)
    await asyncio.sleep(2)
    return await asyncio.to_thread(start)


def part_of_the_time(run, restarts):
    """The restarts come early, so that the last run is long enough to tell a leak from warm-up."""
    return 0.25 / restarts if run < restarts else 0.75 if restarts else 1


async def soak(start, node, options):
    """Returns the last server, the crowd, and the samples of each run."""
    server, began, runs = start(), time.monotonic(), []
    crowd = Crowd(server, options.claim_seconds, server.stratum_port())
    workers = [Worker(crowd, number) for number in range(options.workers)]
    miners = [Miner(crowd, number) for number in range(options.miners)]
    async with asyncio.TaskGroup() as tasks:
        claimers = [tasks.create_task(one.work()) for one in workers + miners]
        endless = [watch(crowd), stall(crowd), grow_chain(node)]
        endless = list(map(tasks.create_task, endless + [one.follow_jobs() for one in workers]))
        print(HEADING)
        for run in range(options.restarts + 1):
            if run:
                server = await restart(server, start, kill=run % 2 == 0)
            seconds = 60 * options.minutes * part_of_the_time(run, options.restarts)
            runs.append(await sample_run(server, run + 1, began, crowd, seconds))
        crowd.claiming = False
        await asyncio.wait(claimers)
        for task in endless:
            task.cancel()
    return server, crowd, runs


def find_growth(samples):
    """A leak rises through each fifth of a run after the first two, which are its warm-up.

    One step up is no trend: the allocator keeps what it once needed for a large page.
    """
    fifth = len(samples) // 5
    for name in "heap", "descriptors":
        values = [getattr(sample, name) for sample in samples]
        levels = [statistics.median(values[n * fifth : (n + 1) * fifth]) for n in (2, 3, 4)]
        if all(later > earlier + SLACK for earlier, later in itertools.pairwise(levels)):
            rise = " to ".join(f"{level:.1f}" for level in levels)
            yield f"in run {samples[0].run} its {name} rose from {rise}"


def find_swelling(samples):
    """Files that grew steadily would be a third larger in the last quarter than in the third."""
    quarter = len(samples) // 4
    sizes = [sample.db + sample.wal for sample in samples]
    early, late = max(sizes[-2 * quarter : -quarter]), max(sizes[-quarter:])
    if late > 1.05 * early:
        yield f"the database and its WAL went on growing, from {early:.1f} to {late:.1f} MB"


def find_faults(pool, crowd, runs, options):
    total = pool["shares"]["accepted"]
    if not 0 < crowd.acknowledged <= total <= crowd.acknowledged + crowd.in_doubt:
        yield f"{crowd.acknowledged} shares were acknowledged, and the pool counts {total}"
    for samples in runs:
        if samples[-1].shares == samples[0].shares:
            yield f"in run {samples[0].run} the shares stopped"
    if runs[-1][-1].minute - runs[-1][0].minute > LEAST_MINUTES:
        yield from find_growth(runs[-1])
    if options.level_off:
        yield from find_swelling(runs[-1])


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--workers", type=int, default=200)
    parser.add_argument("--miners", type=int, default=20, help="Stratum miners, besides")
    parser.add_argument("--restarts", type=int, default=3, help="by SIGTERM and kill -9 in turn")
    parser.add_argument("--claim-seconds", type=float, default=1, help="between each one's shares")
    parser.add_argument("--level-off", action="store_true", help="the files must stop growing")
    parser.add_argument("server_flags", nargs="*", help="for adit-server, after --")
    return parser.parse_args()


def main():
    options = parse_options()
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    shares_a_second = (options.workers + options.miners) / options.claim_seconds

    with (
        tempfile.TemporaryDirectory() as folder,
        kept_port() as port,
        kept_port() as stratum_port,
        Node(folder, difficulty=round(shares_a_second * BLOCK_SECONDS)) as node,
        Farm(Path(folder)) as farm,
    ):
        node.chain.finality_depth = 5  # So that blocks settle, and stop holding shares back.
        flags = ["--share-difficulty", 1, "--stratum", f"{HOST}:{stratum_port}"]

        def start():
            return farm.pool(node_section(node), *flags, *options.server_flags, port=port)

        server, crowd, runs = asyncio.run(soak(start, node, options))
        pool = server.get("/v1/pool")
        server.audit()

    kept = 3 * options.workers + options.miners + 1
    print(f"{crowd.acknowledged:,} shares acknowledged, {crowd.in_doubt} more in doubt")
    print(f"the pool has {pool['shares']} and blocks {pool['blocks']}")
    print(
        f"{kept} connections were each dialled {crowd.dials.total() / kept / len(runs):.1f} times a"
        f" run; after the start, at most {max(list(crowd.dials.values())[3:], default=0)} a second"
    )
    print(f"the simulation took {time.process_time() / 60 / options.minutes:.0%} of a core")
    if faults := list(find_faults(pool, crowd, runs, options)):
        sys.exit("FAILED: " + "; ".join(faults))


if __name__ == "__main__":
    main()
