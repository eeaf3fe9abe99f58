"""Kills the server again and again under load, and then checks every share and every lease."""

import collections
import contextlib
import http.client
import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor

from harness import BIN, STEADY, nonce_at, nonce_hex, until

LEASE_NONCES = 64

# No lease expires and no retry is too late, so there is no excuse for a range that is given out
# twice, or for a claim that earns nothing.
FLAGS = [*STEADY, "--lease-nonces", LEASE_NONCES, "--lease-seconds", 3000, "--grace-seconds", 600]


def until_it_dies():
    return contextlib.suppress(OSError, http.client.HTTPException)


class Worker:
    """Claims every nonce of each lease. It outlives the servers, and remembers what they said."""

    def __init__(self, name, seed):
        self.name = name
        self.random = random.Random(seed)
        self.leases = []
        self.searched = LEASE_NONCES  # Nonces searched in the newest lease.
        self.unanswered = self.last_answered = None  # Each is a lease and offsets.
        self.shares = []
        self.retries = collections.Counter()

    def work(self, server):
        with until_it_dies():
            self.catch_up(server)
            while True:
                if self.searched == LEASE_NONCES:
                    self.leases.append(server.lease(self.name))
                    self.searched = 0
                past = min(self.searched + self.random.randint(1, 8), LEASE_NONCES)
                self.unanswered = self.leases[-1], range(self.searched, past)
                assert set(self.claim(server)) == {"accepted"}

    def catch_up(self, server):
        if self.last_answered:
            assert set(server.claim(*self.last_answered)) == {"duplicate"}
        if self.unanswered:
            statuses = self.claim(server)
            assert set(statuses) <= {"accepted", "duplicate"}, statuses
            self.retries.update(statuses)

    def claim(self, server):
        lease, offsets = self.unanswered
        statuses = server.claim(lease, offsets, searched=str(offsets.stop))
        self.shares += [(self.name, lease["job"], nonce_at(lease, offset)) for offset in offsets]
        self.searched, self.last_answered, self.unanswered = offsets.stop, self.unanswered, None
        return statuses


def post_job(server, number, delay, jobs):
    """Posts a job so small that mining soon resumes. No two jobs share a nonce."""
    time.sleep(delay)
    with until_it_dies():
        start, count = nonce_hex(number << 64), str(6 * LEASE_NONCES)
        jobs.append(server.post_job(10**30, start=start, count=count))


def kill_under_load(farm, workers, jobs, number, chance):
    server = farm.server(*FLAGS)
    before = sum(len(worker.shares) for worker in workers)
    seconds = chance.uniform(0, 0.3)
    with ThreadPoolExecutor(len(workers) + 1) as threads:
        loads = [threads.submit(worker.work, server) for worker in workers]
        try:
            until(
                lambda: (
                    sum(len(worker.shares) for worker in workers) > before
                    or any(load.done() for load in loads)
                )
            )
            loads.append(threads.submit(post_job, server, number, chance.uniform(0, seconds), jobs))
            time.sleep(seconds)
            assert server.process.poll() is None, server.log()
        finally:
            server.kill()
    for load in loads:
        load.result()


def kill_while_starting(farm, chance):
    """Kills a server that may still be recovering its write-ahead log from the last kill."""
    data = farm.folder / "data"
    server = farm.start([BIN / "adit-server", "--data", data, "--listen", "127.0.0.1:0", *FLAGS])
    time.sleep(chance.uniform(0, 0.04))
    assert server.process.poll() is None, server.log()
    server.kill()


def check_shares(server, workers):
    answered = collections.Counter(share for worker in workers for share in worker.shares)
    rows = server.list_all("shares", "limit=10000")
    stored = collections.Counter((row["worker"], row["job"], row["nonce"]) for row in rows)
    assert not answered - stored, f"lost: {list(answered - stored)[:3]}"
    assert not stored - answered, f"stored twice, or never claimed: {list(stored - answered)[:3]}"
    assert server.get("/v1/pool")["shares"]["accepted"] == len(rows)
    totals = {row["name"]: row["shares"]["accepted"] for row in server.list_all("workers")}
    assert totals == {worker.name: len(worker.shares) for worker in workers}


def check_leases(leases):
    ranges = sorted((int(lease["start"], 16), int(lease["count"])) for lease in leases)
    for (start, count), (following, _) in itertools.pairwise(ranges):
        assert start + count <= following, f"{nonce_hex(following)} was leased twice"


def check_jobs(server, jobs, workers):
    """Every acknowledged job is still there, and counts exactly the nonces that were claimed."""
    searched = collections.Counter(job for worker in workers for _, job, _ in worker.shares)
    stored = {row["job"]: int(row["searched"]) for row in server.list_all("jobs")}
    assert set(jobs) <= set(stored)
    assert stored == {job: searched[job] for job in stored}


def survive(farm, kills, worker_count, seed):
    """Kills the server so many times and checks what it stored. Returns counts of what happened."""
    chance = random.Random(seed)
    workers = [Worker(f"rig{n}/gpu0", chance.random()) for n in range(worker_count)]
    jobs = []
    for number in range(kills):
        kill_under_load(farm, workers, jobs, number, chance)
        if number % 5 == 0:
            kill_while_starting(farm, chance)

    server = farm.server(*FLAGS)
    for worker in workers:
        worker.catch_up(server)
    leases = [lease for worker in workers for lease in worker.leases]
    check_shares(server, workers)
    check_leases(leases)
    check_jobs(server, jobs, workers)
    server.stop()
    server.audit()
    return {
        "shares": sum(len(worker.shares) for worker in workers),
        "mining leases": sum(not lease["exact"] for lease in leases),
        "leases of posted jobs": sum(lease["exact"] for lease in leases),
        "retried claims that had been stored": sum(w.retries["duplicate"] for w in workers),
        "retried claims that had not": sum(w.retries["accepted"] for w in workers),
    }
